#include "tests/support/scratch.hpp"

#include <cstdlib>
#include <fstream>

namespace jvmscope::tests {

Scratch::Scratch() {
  std::string pattern = std::filesystem::temp_directory_path() / "jvmscope-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw std::system_error(errno, std::system_category(), pattern);
  path_ = pattern;
}

Scratch::~Scratch() {
  std::error_code ignored;
  remove_all(path_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view content) const {
  std::ofstream(path_ / name, std::ios::binary) << content;
  return path_ / name;
}

}  // namespace jvmscope::tests
