// Reads a .jvms file a frame at a time. Damage costs the frames that it touches, and is reported as a Loss. So is a
// file that stops between two frames.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "userspace/base/descriptor.hpp"
#include "userspace/records/open_processes.hpp"

struct ZSTD_DCtx_s;

namespace jvmscope::records {

/// Whether `path` is a regular file that starts as a recording does, of any format version.
bool is_recording(const std::filesystem::path& path);

class RecordingReader final : public Source {
 public:
  static Result<RecordingReader> open(const std::filesystem::path& path);

  Result<bool> read(const Sink& sink) override;

  /// The records go on in another file, so no process needs to end in this one.
  void expect_sequel() { has_sequel_ = true; }

 private:
  explicit RecordingReader(Descriptor file);

  std::string_view unread() const { return std::string_view(packed_).substr(position_); }
  Result<bool> read_more();
  Result<bool> unpack_frame();
  Result<> skip_to_next_frame();
  bool emit_frame(const Sink& sink);
  void emit_loss(const Sink& sink, const char* what, int64_t count);

  Descriptor file_;
  std::unique_ptr<ZSTD_DCtx_s, size_t (*)(ZSTD_DCtx_s*)> decompressor_;
  std::string packed_;
  size_t position_ = 0;
  std::string frame_;
  int64_t skipped_bytes_ = 0;
  uint64_t file_bytes_ = 0;
  uint64_t unpacked_bytes_ = 0;
  uint64_t wasted_bytes_ = 0;  // Gone through for frames that were none.
  Record record_;
  OpenProcesses open_;
  bool has_sequel_ = false;
};

}  // namespace jvmscope::records
