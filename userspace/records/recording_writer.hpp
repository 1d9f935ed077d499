// Appends records to a .jvms file, in independent, checksummed zstd frames.
#pragma once

#include <memory>
#include <string>

#include "userspace/base/descriptor.hpp"
#include "userspace/records/source.hpp"

struct ZSTD_CCtx_s;

namespace jvmscope::records {

class RecordingWriter {
 public:
  /// Writes the header. `file` must outlive the writer.
  static Result<RecordingWriter> start(const Descriptor& file);

  /// Adds a record to the open frame, and closes the frame if it has grown large.
  Result<> append(const Record& record);

  /// Writes the open frame, if it holds anything. What was appended before this survives a `kill -9`.
  Result<> close_frame();

 private:
  explicit RecordingWriter(const Descriptor& file);

  const Descriptor* file_;
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> compressor_;
  std::string frame_;
  std::string packed_;
};

}  // namespace jvmscope::records
