#include "userspace/records/recording_writer.hpp"

#include <google/protobuf/io/coded_stream.h>
#include <zstd.h>

#include "userspace/records/recording_format.hpp"

namespace jvmscope::records {
namespace {

using google::protobuf::io::CodedOutputStream;

constexpr size_t large_frame_bytes = size_t{1} << 20;

}  // namespace

RecordingWriter::RecordingWriter(const Descriptor& file) : file_(&file), compressor_(ZSTD_createCCtx(), ZSTD_freeCCtx) {
  ZSTD_CCtx_setParameter(compressor_.get(), ZSTD_c_checksumFlag, 1);
}

Result<RecordingWriter> RecordingWriter::start(const Descriptor& file) {
  const RecordingHeader header;
  TRY(file.write({reinterpret_cast<const char*>(&header), sizeof header}));
  return RecordingWriter(file);
}

Result<> RecordingWriter::append(const Record& record) {
  const size_t size = record.ByteSizeLong();
  if (size > max_frame_bytes / 2) return fail("a record of {} bytes is too large for a recording", size);

  const size_t start = frame_.size();
  frame_.resize(start + CodedOutputStream::VarintSize32(size) + size);
  auto* next = reinterpret_cast<uint8_t*>(frame_.data() + start);
  record.SerializeWithCachedSizesToArray(CodedOutputStream::WriteVarint32ToArray(size, next));
  return frame_.size() < large_frame_bytes ? Result<>() : close_frame();
}

Result<> RecordingWriter::close_frame() {
  if (frame_.empty()) return {};
  packed_.resize(ZSTD_compressBound(frame_.size()));
  const size_t size = ZSTD_compress2(compressor_.get(), packed_.data(), packed_.size(), frame_.data(), frame_.size());
  if (ZSTD_isError(size)) return fail("cannot compress the recording: {}", ZSTD_getErrorName(size));
  frame_.clear();
  return file_->write({packed_.data(), size});
}

}  // namespace jvmscope::records
