// A file that jvmscope writes as root. It is private to the user who ran sudo, takes the place of an existing file in
// one step, and is never reached through another user's symbolic link.
#pragma once

#include <memory>

#include "userspace/base/descriptor.hpp"

namespace jvmscope::host {

class OutputFile {
 public:
  static Result<std::unique_ptr<OutputFile>> create(const std::filesystem::path& path);

  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  /// Leaves nothing behind unless `publish` was called.
  ~OutputFile();

  const Descriptor& file() const { return file_; }

  /// Gives the file its name. It can still be written afterwards.
  Result<> publish();

 private:
  OutputFile() = default;

  Descriptor directory_;
  Descriptor file_;
  std::string name_;
  std::string draft_name_;  // Empty once published, and for a device or a pipe.
};

}  // namespace jvmscope::host
