#include "tests/fuzz/through_command.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "userspace/cli/command_line.hpp"

namespace jvmscope::tests {

std::string_view as_text(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

std::string file_of(std::string_view bytes) {
  static const Descriptor file(memfd_create("input", MFD_CLOEXEC));
  if (ftruncate(file.get(), 0) != 0 || lseek(file.get(), 0, SEEK_SET) != 0 || !file.write(bytes)) std::abort();
  return file.path();
}

void run_one_of(const std::vector<Arguments>& commands, size_t length, const std::string& file) {
  Arguments command = commands[length % commands.size()];
  std::ranges::replace(command, std::string("FILE"), file);
  cli::run_command_line(command);
}

}  // namespace jvmscope::tests
