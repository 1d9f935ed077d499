// Turns foreign text into valid UTF-8, which records require. What is malformed becomes U+FFFD.
#pragma once

#include <string>
#include <string_view>

namespace jvmscope {

std::string valid_utf8(std::string_view bytes);
std::string from_utf16(std::u16string_view units);

}  // namespace jvmscope
