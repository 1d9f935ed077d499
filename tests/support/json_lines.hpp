// Reads the output of `--format json`.
#pragma once

#include <nlohmann/json.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace jvmscope::tests {

using Json = nlohmann::json;

/// The objects of one `type`. A line that is not JSON throws.
std::vector<Json> objects_of(std::string_view type, const std::string& output);

}  // namespace jvmscope::tests
