#include "userspace/import/growing_file.hpp"

#include <poll.h>

#include "userspace/import/packed_file.hpp"
#include "userspace/import/scanner.hpp"

namespace jvmscope::import {
namespace {

constexpr int idle_ms = 100;

}  // namespace

Result<GrowingFile> GrowingFile::open(const std::string& path) {
  Descriptor file = TRY(open_log(path));
  return GrowingFile(path, std::move(file));
}

Result<std::optional<std::string_view>> GrowingFile::read() {
  pollfd readable{.fd = file_.get(), .events = POLLIN, .revents = 0};
  if (poll(&readable, 1, idle_ms) <= 0) return std::string_view();
  const ssize_t size = TEMP_FAILURE_RETRY(::read(file_.get(), buffer_.data(), buffer_.size()));
  struct stat opened{};
  if (size < 0 || fstat(file_.get(), &opened) != 0) return fail_errno("cannot read {}", path_);
  if (size > 0) return std::string_view(buffer_.data(), size);
  if (!S_ISREG(opened.st_mode)) return std::nullopt;
  follow_rotation(opened);
  return std::string_view();
}

void GrowingFile::follow_rotation(const struct stat& opened) {
  const off_t position = lseek(file_.get(), 0, SEEK_CUR);
  if (opened.st_size < position) lseek(file_.get(), 0, SEEK_SET);
  if (opened.st_size != position) return;

  // JDK 8 does not reuse the name: after gc.log.0.current comes gc.log.1.current, and after the last the first.
  std::vector<std::string> candidates{path_};
  if (constexpr std::string_view suffix = ".current"; path_.ends_with(suffix)) {
    const char* number = path_.data() + path_.size() - suffix.size();
    while (number != path_.data() && is_digit(number[-1])) --number;
    const std::string_view stem(path_.data(), number);
    const int64_t index = Scanner(number, path_.data() + path_.size()).take_integer().value_or(0);
    candidates = {path_, fmt::format("{}{}{}", stem, index + 1, suffix), fmt::format("{}0{}", stem, suffix)};
  }
  for (const std::string& candidate : candidates) {
    struct stat named{};
    if (path_ == "-" || stat(candidate.c_str(), &named) != 0) continue;
    if (named.st_ino == opened.st_ino && named.st_dev == opened.st_dev) break;
    // The JVM may have written once more between the last read and the renaming.
    if (fstat(file_.get(), &named) == 0 && named.st_size != position) return;
    if (auto next = open_log(candidate)) {
      file_ = *std::move(next);
      path_ = candidate;
      return;
    }
  }
  poll(nullptr, 0, idle_ms);
}

}  // namespace jvmscope::import
