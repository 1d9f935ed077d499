#include "userspace/base/descriptor.hpp"

#include <fcntl.h>

#include <array>

namespace jvmscope {

Result<Descriptor> Descriptor::open(const std::filesystem::path& path, int flags) {
  Descriptor file(::open(path.c_str(), flags | O_CLOEXEC));
  if (!file) return fail_errno("cannot open {}", path.string());
  return file;
}

Result<size_t> Descriptor::read(std::span<char> buffer) const {
  size_t filled = 0;
  while (filled < buffer.size()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::read(fd_, buffer.data() + filled, buffer.size() - filled));
    if (count < 0) return fail_errno("read failed");
    if (count == 0) break;
    filled += count;
  }
  return filled;
}

Result<> Descriptor::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(::write(fd_, bytes.data(), bytes.size()));
    if (count < 0) return fail_errno("write failed");
    bytes.remove_prefix(count);
  }
  return {};
}

Result<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file = TRY(Descriptor::open(path, O_RDONLY));
  std::string content;
  std::array<char, 16384> block;
  for (size_t count = block.size(); count == block.size();) {
    count = TRY(file.read(block));
    content.append(block.data(), count);
  }
  return content;
}

}  // namespace jvmscope
