// Fuzzing by way of the command line, so that what a parser lets through also meets the analyses and the printers.
#pragma once

#include <cstdint>
#include <span>

#include "tests/support/child.hpp"

namespace jvmscope::tests {

std::string_view as_text(std::span<const uint8_t> bytes);

/// Makes a file in memory of these bytes, and returns its path. The next call reuses it.
std::string file_of(std::string_view bytes);

/// Runs one of the commands in this process, with `file` in place of each "FILE". The input's length picks which.
void run_one_of(const std::vector<Arguments>& commands, size_t length, const std::string& file);

}  // namespace jvmscope::tests
