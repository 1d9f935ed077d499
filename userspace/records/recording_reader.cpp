#include "userspace/records/recording_reader.hpp"

#include <fcntl.h>
#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <zstd.h>

#include "userspace/records/damage.hpp"
#include "userspace/records/recording_format.hpp"

namespace jvmscope::records {
namespace {

constexpr std::string_view frame_magic = "\x28\xB5\x2F\xFD";
constexpr size_t block_bytes = size_t{256} << 10;

// Damage costs a look at what seems to be a frame. A file made of such things would take time by its square.
constexpr uint64_t spare_effort_bytes = 32 * max_frame_bytes;
constexpr uint64_t effort_per_byte = 32;

constexpr uint64_t max_expansion = 500;  // Recordings unpack to 3 to 20 times their size.

// Two bytes of a record can ask for a message of a hundred. Up to this size that is of no account.
constexpr size_t large_record_bytes = size_t{1} << 20;
constexpr uint64_t max_record_memory = uint64_t{256} << 20;

/// Feeds the parser a little at a time, and breaks off once the message has taken too much memory.
class RationedInput final : public google::protobuf::io::CopyingInputStream {
 public:
  RationedInput(std::string_view bytes, const google::protobuf::Arena& arena) : left_(bytes), arena_(arena) {}

  int Read(void* buffer, int size) override {
    if (arena_.SpaceAllocated() > max_record_memory) return -1;
    const size_t count = left_.copy(static_cast<char*>(buffer), size);
    left_.remove_prefix(count);
    return static_cast<int>(count);
  }

  bool is_used_up() const { return left_.empty(); }

 private:
  std::string_view left_;
  const google::protobuf::Arena& arena_;
};

bool emit_large_record(std::string_view bytes, const Sink& sink) {
  google::protobuf::Arena arena;
  RationedInput input(bytes, arena);
  google::protobuf::io::CopyingInputStreamAdaptor stream(&input);
  Record& record = *google::protobuf::Arena::CreateMessage<Record>(&arena);
  if (!record.ParseFromZeroCopyStream(&stream) || !input.is_used_up()) return false;
  sink(record);
  return true;
}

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
    if (unpacked) break;
    if (wasted_bytes_ > spare_effort_bytes + effort_per_byte * file_bytes_) {
      return fail("the recording is damaged beyond reading: too much of it only looks like frames");
    }
    TRY(skip_to_next_frame());
  }
  const Sink noted = [&](const Record& record) {
    open_.add(record);
    sink(record);
  };
  if (skipped_bytes_ > 0) emit_loss(noted, damaged_bytes, std::exchange(skipped_bytes_, 0));
  if (unpacked && !emit_frame(noted)) emit_loss(noted, unreadable_frames, 1);
  if (unpacked || has_sequel_ || open_.count() == 0) return unpacked;
  emit_loss(sink, missing_ends, open_.count());
  open_.end_all(record_.time_ns(), sink);
  return false;
}

Result<bool> RecordingReader::read_more() {
  packed_.erase(0, std::exchange(position_, 0));
  const size_t kept = packed_.size();
  packed_.resize(kept + std::max(kept, block_bytes));
  const size_t added = TRY(file_.read(std::span(packed_).subspan(kept)));
  packed_.resize(kept + added);
  file_bytes_ += added;
  return added > 0;
}

Result<bool> RecordingReader::unpack_frame() {
  constexpr size_t longest_header = 18;
  if (unread().size() < longest_header) TRY(read_more());
  const auto size = ZSTD_getFrameContentSize(unread().data(), unread().size());
  if (!unread().starts_with(frame_magic) || size > max_frame_bytes) return false;

  const size_t most_packed = ZSTD_compressBound(size);
  while (unread().size() < most_packed && TRY(read_more())) {
  }
  const size_t packed_size = ZSTD_findFrameCompressedSize(unread().data(), std::min(unread().size(), most_packed));
  if (!ZSTD_isError(packed_size)) frame_.resize(size);
  if (ZSTD_isError(packed_size) ||
      ZSTD_decompressDCtx(decompressor_.get(), frame_.data(), size, unread().data(), packed_size) != size) {
    wasted_bytes_ += most_packed;
    return false;
  }
  unpacked_bytes_ += size;
  if (unpacked_bytes_ > max_frame_bytes * 2 + max_expansion * file_bytes_) {
    return fail("the recording unpacks to more than {} times its size", max_expansion);
  }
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
    if (!input.Skip(static_cast<int>(size))) return false;
    if (size > large_record_bytes) {
      if (!emit_large_record({start, size}, sink)) return false;
    } else {
      if (!record_.ParseFromArray(start, static_cast<int>(size))) return false;
      sink(record_);
    }
  }
  return true;
}

// The loss takes the process and the time of the record before it.
void RecordingReader::emit_loss(const Sink& sink, const char* what, int64_t count) {
  record_.mutable_loss()->Clear();
  record_.mutable_loss()->set_what(what);
  record_.mutable_loss()->set_hides_pauses(true);
  record_.mutable_loss()->set_count(count);
  sink(record_);
}

}  // namespace jvmscope::records
