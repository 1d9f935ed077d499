#include "userspace/import/hprof/input.hpp"

#include <algorithm>

#include "userspace/import/packed_file.hpp"

namespace jvmscope::import::hprof {
namespace {

// A heap of fresh arrays is nearly all zeros, which gzip shrinks 1,032 times at best.
constexpr int64_t max_expansion = 1100;

ReadAt read_in_order(const std::shared_ptr<PackedFile>& file) {
  return [file, block = std::string_view(), start = uint64_t{0}](uint64_t offset,
                                                                 std::span<char> into) mutable -> Result<size_t> {
    while (offset >= start + block.size()) {
      start += block.size();
      block = TRY(file->read());
      if (block.empty()) return 0;
    }
    return block.copy(into.data(), into.size(), offset - start);
  };
}

}  // namespace

ReadAt read_from_memory(std::string_view bytes) {
  return [bytes](uint64_t offset, std::span<char> into) -> Result<size_t> {
    return offset < bytes.size() ? bytes.copy(into.data(), into.size(), offset) : 0;
  };
}

Result<ReadAt> read_from_file(const std::string& path) {
  std::error_code ignored;
  if (is_directory(std::filesystem::status(path, ignored))) return fail("{} is a directory", path);
  const std::shared_ptr<PackedFile> packed = TRY(PackedFile::open(path, max_expansion));
  if (!TRY(packed->next_member())) return read_from_memory({});
  if (packed->is_packed() || path == "-" || !std::filesystem::is_regular_file(path, ignored))
    return read_in_order(packed);

  const auto file = std::make_shared<Descriptor>(TRY(open_log(path)));
  return [file](uint64_t offset, std::span<char> into) -> Result<size_t> {
    const ssize_t size = TEMP_FAILURE_RETRY(pread(file->get(), into.data(), into.size(), static_cast<off_t>(offset)));
    if (size < 0) return fail_errno("it cannot be read");
    return size;
  };
}

void Input::fill(size_t size) {
  std::memmove(window_.data(), window_.data() + next_, filled_ - next_);
  start_ += next_;
  filled_ -= std::exchange(next_, 0);
  while (filled_ < size && !ended_) {
    const size_t wanted = std::min(std::max(read_size_, size), window_.size() - filled_);
    const Result<size_t> got = read_(start_ + filled_, std::span(window_).subspan(filled_, wanted));
    if (!got) problem_ = got.error().message;
    ended_ = got.value_or(0) == 0;
    filled_ += got.value_or(0);
    read_size_ = std::min(read_size_ * 2, window_bytes);
  }
  if (!ended_) return;
  std::fill_n(window_.begin(), size, 0);
  filled_ = size;
}

// Where there is one large array there are often more, so little is read at first.
void Input::leap(uint64_t size) {
  if (size - (filled_ - next_) > 4 * least_read) read_size_ = least_read;
  start_ = offset() + size - 1;
  next_ = filled_ = 0;
  take(1);  // To know that it is all there.
}

}  // namespace jvmscope::import::hprof
