// Writes one protobuf message. The few that pprof and Perfetto need are not worth their schemas.
#pragma once

#include <google/protobuf/io/coded_stream.h>

#include <array>
#include <bit>
#include <string>
#include <string_view>

namespace jvmscope::render {

class Message {
 public:
  Message& number(uint32_t field, int64_t value) { return varint(field << 3).varint(value); }

  Message& real(uint32_t field, double value) {
    constexpr uint32_t fixed_64 = 1;
    const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
    varint(field << 3 | fixed_64).bytes_.append(bytes.data(), bytes.size());
    return *this;
  }

  Message& bytes(uint32_t field, std::string_view value) {
    constexpr uint32_t length_delimited = 2;
    varint(field << 3 | length_delimited).varint(std::ssize(value)).bytes_.append(value);
    return *this;
  }

  Message& message(uint32_t field, const Message& value) { return bytes(field, value.bytes_); }

  /// The elements of a packed field have no tags.
  Message& varint(int64_t value) {
    std::array<uint8_t, 10> buffer{};
    bytes_.append(buffer.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, buffer.data()));
    return *this;
  }

  std::string take() { return std::move(bytes_); }

 private:
  std::string bytes_;
};

}  // namespace jvmscope::render
