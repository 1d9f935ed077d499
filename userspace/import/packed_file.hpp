// The bytes of a log or a heap dump: from a file or a pipe, compressed or in an archive.
#pragma once

#include <memory>

#include "userspace/base/descriptor.hpp"

struct archive;
struct archive_entry;

namespace jvmscope::import {

/// "-" is the standard input.
Result<Descriptor> open_log(const std::string& path);

/// A file that is read once, to its end. It has one member, unless it is a tar, zip or 7z archive.
class PackedFile {
 public:
  /// A log shrinks about twenty times. Far past that, a small file could keep the reader busy for hours.
  static constexpr int64_t max_log_expansion = 500;

  static Result<std::unique_ptr<PackedFile>> open(const std::string& path, int64_t max_expansion = max_log_expansion);

  /// Goes to the next member that is not empty. False if there is none.
  Result<bool> next_member();
  int member_index() const { return index_; }
  const std::string& member_name() const { return name_; }
  bool is_archive() const { return name_ != path_; }
  bool is_packed() const;

  /// The next bytes of the member, valid until the next call. Empty at its end.
  Result<std::string_view> read();

  /// Whether the compressed data stopped short, as that of a file does while it is being copied.
  bool was_cut_off() const { return cut_off_; }

 private:
  using Archive = std::unique_ptr<archive, int (*)(archive*)>;
  PackedFile(std::string path, Descriptor file);
  Result<> start(bool may_be_archive);
  Result<bool> next_entry(archive_entry*& entry);
  Result<bool> enter_member(archive_entry* entry);
  Result<std::string_view> read_from(archive* source);
  Result<> check_expansion() const;
  tl::unexpected<Error> failure(archive* source) const;

  std::string path_;
  Descriptor file_;
  Archive outer_;
  Archive inner_;  // A member may be compressed in its turn, as older files of a rotated set are.
  int index_ = -1;
  std::string name_;
  int64_t max_expansion_ = max_log_expansion;
  int64_t unpacked_bytes_ = 0;
  bool cut_off_ = false;
};

}  // namespace jvmscope::import
