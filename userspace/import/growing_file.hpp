// A plain file that a JVM is writing, followed across rotation and truncation, or a pipe.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <vector>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::import {

class GrowingFile {
 public:
  static Result<GrowingFile> open(const std::string& path);

  /// The next bytes, which are none if a tenth of a second brought none. Nothing once a pipe is closed.
  Result<std::optional<std::string_view>> read();

 private:
  GrowingFile(std::string path, Descriptor file) : path_(std::move(path)), file_(std::move(file)) {}
  void follow_rotation(const struct stat& opened);

  std::string path_;
  Descriptor file_;
  std::vector<char> buffer_ = std::vector<char>(size_t{1} << 17);
};

}  // namespace jvmscope::import
