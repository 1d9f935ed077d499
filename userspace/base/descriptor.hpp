// An owned file descriptor, and whole reads and writes.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "userspace/base/result.hpp"

namespace jvmscope {

class Descriptor {
 public:
  Descriptor() = default;
  explicit Descriptor(int fd) : fd_(fd) {}
  Descriptor(Descriptor&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Descriptor& operator=(Descriptor other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }

  static Result<Descriptor> open(const std::filesystem::path& path, int flags);

  int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

  /// A path to this very file, for interfaces that take no descriptor.
  std::string path() const { return fmt::format("/proc/self/fd/{}", fd_); }

  /// Fills `buffer`, or as much of it as there is before the end of the file. Returns the count.
  Result<size_t> read(std::span<char> buffer) const;
  Result<> write(std::string_view bytes) const;

 private:
  int fd_ = -1;
};

/// The whole of a small file, such as one under /proc.
Result<std::string> read_file(const std::filesystem::path& path);

}  // namespace jvmscope
