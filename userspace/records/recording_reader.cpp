#include "userspace/records/recording_reader.hpp"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "userspace/records/recording_format.hpp"

namespace jvmscope::records {
namespace {

constexpr std::string_view frame_magic = "\x28\xB5\x2F\xFD";
constexpr size_t block_bytes = size_t{256} << 10;

Result<uint32_t> read_version(const Descriptor& file) {
  RecordingHeader header;
  const size_t size = TRY(file.read({reinterpret_cast<char*>(&header), sizeof header}));
  if (size < sizeof header || header.signature != RecordingHeader().signature) return fail("not a jvmscope recording");
  return header.version;
}

}  // namespace

bool is_recording(const std::filesystem::path& path) {
  std::error_code ignored;
  return is_regular_file(path, ignored) && Descriptor::open(path, O_RDONLY).and_then(read_version);
}

RecordingReader::RecordingReader(Descriptor file)
    : file_(std::move(file)), decompressor_(ZSTD_createDCtx(), ZSTD_freeDCtx) {}

Result<RecordingReader> RecordingReader::open(const std::filesystem::path& path) {
  Descriptor file = TRY(Descriptor::open(path, O_RDONLY));
  const auto version = read_version(file);
  if (!version) return fail("{}: {}", path.string(), version.error().message);
  if (*version > format_version) {
    return fail("{} has recording format {}, and this jvmscope reads up to format {}: use a newer jvmscope",
                path.string(), *version, format_version);
  }
  return RecordingReader(std::move(file));
}

Result<bool> RecordingReader::read(const Sink& sink) {
  bool unpacked = false;
  while (!unpacked && (!unread().empty() || TRY(read_more()))) {
    unpacked = TRY(unpack_frame());
    if (!unpacked) TRY(skip_to_next_frame());
  }
  if (skipped_bytes_ > 0)
    emit_loss(sink, "damaged or cut-off bytes in the recording", std::exchange(skipped_bytes_, 0));
  if (unpacked && !emit_frame(sink)) emit_loss(sink, "frames of the recording with unreadable records", 1);
  return unpacked;
}

Result<bool> RecordingReader::read_more() {
  packed_.erase(0, std::exchange(position_, 0));
  const size_t kept = packed_.size();
  packed_.resize(kept + std::max(kept, block_bytes));
  const size_t added = TRY(file_.read(std::span(packed_).subspan(kept)));
  packed_.resize(kept + added);
  return added > 0;
}

Result<bool> RecordingReader::unpack_frame() {
  size_t packed_size = 0;
  do {
    packed_size = ZSTD_findFrameCompressedSize(unread().data(), unread().size());
  } while (ZSTD_getErrorCode(packed_size) == ZSTD_error_srcSize_wrong && unread().size() < max_frame_bytes &&
           TRY(read_more()));
  if (ZSTD_isError(packed_size) || !unread().starts_with(frame_magic)) return false;

  const auto size = ZSTD_getFrameContentSize(unread().data(), packed_size);
  if (size > max_frame_bytes) return false;
  frame_.resize(size);
  if (ZSTD_decompressDCtx(decompressor_.get(), frame_.data(), size, unread().data(), packed_size) != size) return false;
  position_ += packed_size;
  return true;
}

Result<> RecordingReader::skip_to_next_frame() {
  const auto skip = [this](size_t count) {
    position_ += count;
    skipped_bytes_ += static_cast<int64_t>(count);
  };
  skip(1);
  while (unread().find(frame_magic) == std::string_view::npos) {
    // The magic may straddle two reads.
    skip(unread().size() - std::min(unread().size(), frame_magic.size() - 1));
    if (!TRY(read_more())) break;
  }
  skip(std::min(unread().find(frame_magic), unread().size()));
  return {};
}

bool RecordingReader::emit_frame(const Sink& sink) {
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(frame_.data()),
                                               static_cast<int>(frame_.size()));
  for (uint32_t size = 0; input.ReadVarint32(&size);) {
    const char* start = frame_.data() + input.CurrentPosition();
    if (!input.Skip(static_cast<int>(size)) || !record_.ParseFromArray(start, static_cast<int>(size))) return false;
    sink(record_);
  }
  return true;
}

// The loss takes the process and the time of the record before it.
void RecordingReader::emit_loss(const Sink& sink, const char* what, int64_t count) {
  record_.mutable_loss()->set_what(what);
  record_.mutable_loss()->set_count(count);
  sink(record_);
}

}  // namespace jvmscope::records
