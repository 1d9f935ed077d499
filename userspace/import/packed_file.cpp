#include "userspace/import/packed_file.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>

#include "userspace/import/scanner.hpp"

namespace jvmscope::import {
namespace {

// Small enough to be parsed while it is still in the cache.
constexpr size_t block_bytes = size_t{128} << 10;
constexpr int64_t expansion_allowance = int64_t{64} << 20;

archive* new_reader() {
  archive* reader = archive_read_new();
  // For lzop, lrzip and grzip libarchive would start a program from the PATH, perhaps as root.
  for (const auto support :
       {archive_read_support_filter_bzip2, archive_read_support_filter_compress, archive_read_support_filter_gzip,
        archive_read_support_filter_lz4, archive_read_support_filter_lzip, archive_read_support_filter_lzma,
        archive_read_support_filter_xz, archive_read_support_filter_zstd}) {
    support(reader);
  }
  archive_read_support_format_raw(reader);
  archive_read_support_format_empty(reader);
  return reader;
}

/// Returns the size of the next block, 0 at the end, or -1.
la_ssize_t next_block(archive* source, const void** block) {
  size_t size = 0;
  la_int64_t offset = 0;
  while (size == 0) {
    const int status = archive_read_data_block(source, block, &size, &offset);
    if (status == ARCHIVE_EOF) return 0;
    if (status < ARCHIVE_WARN) return -1;
  }
  return static_cast<la_ssize_t>(size);
}

}  // namespace

Result<Descriptor> open_log(const std::string& path) {
  if (path == "-") return Descriptor(fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) return fail("{} is a directory: name the logs in it", path);
  return Descriptor::open(path, O_RDONLY);
}

PackedFile::PackedFile(std::string path, Descriptor file)
    : path_(std::move(path)),
      file_(std::move(file)),
      outer_(nullptr, archive_read_free),
      inner_(nullptr, archive_read_free) {}

Result<std::unique_ptr<PackedFile>> PackedFile::open(const std::string& path, int64_t max_expansion) {
  Descriptor descriptor = TRY(open_log(path));
  std::unique_ptr<PackedFile> file(new PackedFile(path == "-" ? "the standard input" : path, std::move(descriptor)));
  file->max_expansion_ = max_expansion;
  TRY(file->start(true));
  return file;
}

Result<> PackedFile::start(bool may_be_archive) {
  outer_.reset(new_reader());
  if (may_be_archive) {
    archive_read_support_format_tar(outer_.get());
    archive_read_support_format_zip(outer_.get());
    archive_read_support_format_7zip(outer_.get());
  }
  if (archive_read_open_fd(outer_.get(), file_.get(), block_bytes) != ARCHIVE_OK) return failure(outer_.get());
  return {};
}

tl::unexpected<Error> PackedFile::failure(archive* source) const {
  const char* reason = archive_error_string(archive_error_string(outer_.get()) != nullptr ? outer_.get() : source);
  return fail("cannot read {}: {}", name_.empty() ? path_ : name_, reason != nullptr ? reason : "it is damaged");
}

bool PackedFile::is_packed() const {
  return is_archive() || archive_filter_count(outer_.get()) > 1;
}

Result<bool> PackedFile::next_member() {
  for (archive_entry* entry = nullptr; TRY(next_entry(entry));) {
    if (archive_entry_filetype(entry) == AE_IFREG && TRY(enter_member(entry))) return true;
  }
  if ((archive_format(outer_.get()) & ARCHIVE_FORMAT_BASE_MASK) != ARCHIVE_FORMAT_TAR || index_ >= 0) return false;

  // The zeros that logrotate's truncation leaves at the start of a log are also how an empty tar file starts.
  if (lseek(file_.get(), 0, SEEK_SET) != 0) return fail("{} starts with zeros: pass it through `tr -d '\\000'`", path_);
  TRY(start(false));
  return next_member();
}

Result<bool> PackedFile::next_entry(archive_entry*& entry) {
  // Where members are compressed together, libarchive skips one by unpacking it, which would escape the limit.
  const bool is_solid = archive_filter_count(outer_.get()) > 1 || archive_format(outer_.get()) == ARCHIVE_FORMAT_7ZIP;
  if (std::exchange(inner_, {nullptr, archive_read_free}) && is_solid) {
    while (!cut_off_ && !TRY(read_from(outer_.get())).empty()) {
    }
  }
  if (cut_off_) return false;
  const int status = archive_read_next_header(outer_.get(), &entry);
  if (status < ARCHIVE_WARN) return failure(outer_.get());
  TRY(check_expansion());
  return status != ARCHIVE_EOF;
}

// False if it is empty.
Result<bool> PackedFile::enter_member(archive_entry* entry) {
  ++index_;
  name_ = path_;
  if (archive_format(outer_.get()) == ARCHIVE_FORMAT_RAW) return true;

  std::string member;
  const char* member_path = archive_entry_pathname(entry);
  for (const char c : std::string_view(member_path != nullptr ? member_path : ""))
    member += c >= ' ' && c <= '~' ? c : '?';
  name_ += "(" + member + ")";
  inner_.reset(new_reader());
  const auto pull = [](archive*, void* outer, const void** block) {
    return next_block(static_cast<archive*>(outer), block);
  };
  if (archive_read_open(inner_.get(), outer_.get(), nullptr, pull, nullptr) != ARCHIVE_OK) return failure(inner_.get());
  const int status = archive_read_next_header(inner_.get(), &entry);
  if (status < ARCHIVE_WARN) return failure(inner_.get());
  return status != ARCHIVE_EOF;
}

Result<std::string_view> PackedFile::read() {
  return read_from(inner_ ? inner_.get() : outer_.get());
}

Result<std::string_view> PackedFile::read_from(archive* source) {
  const void* block = nullptr;
  const la_ssize_t size = next_block(source, &block);
  if (size < 0) {
    const auto error = failure(source);
    cut_off_ = unpacked_bytes_ > 0 && contains(error.value().message, "runcated");
    if (!cut_off_) return error;
  }
  if (size <= 0) return std::string_view();
  unpacked_bytes_ += size;
  TRY(check_expansion());
  return std::string_view(static_cast<const char*>(block), size);
}

// The first figure has what compressed members unpack to, and the second an archive's headers.
Result<> PackedFile::check_expansion() const {
  const int64_t unpacked = std::max<int64_t>(unpacked_bytes_, archive_filter_bytes(outer_.get(), 0));
  if (unpacked <= expansion_allowance + max_expansion_ * archive_filter_bytes(outer_.get(), -1)) return {};
  return fail("{} unpacks to more than {} times its size. If it is what it should be, unpack it first", path_,
              max_expansion_);
}

}  // namespace jvmscope::import
