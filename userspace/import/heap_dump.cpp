#include "userspace/import/heap_dump.hpp"

#include <filesystem>

#include "userspace/base/text.hpp"
#include "userspace/import/hprof/histogram.hpp"
#include "userspace/records/fixed_source.hpp"

namespace jvmscope::import {
namespace {

using hprof::Input;
using hprof::ReadAt;

/// Starts at the first byte, each time that it is called.
using Opener = std::function<Result<ReadAt>()>;

struct Header {
  uint32_t id_size;
  uint64_t time_ms;
};

struct Dump {
  Header header;
  records::Census census;
};

bool take_signature(Input& in) {
  return std::string_view(in.take(hprof::signature.size()), hprof::signature.size()) == hprof::signature;
}

Result<Header> read_header(Input& in) {
  if (!take_signature(in)) return fail("{}", in.problem().empty() ? "it is not a heap dump" : in.problem());
  const std::string version(in.take(3), 3);
  const Header header{in.number<uint32_t>(), in.number<uint64_t>()};
  if (in.ended()) return fail("the heap dump is cut off within its header");
  if (version[0] != '.' || (version[1] != '1' && version[1] != '2') || version[2] != '\0')
    return fail("it is not a heap dump of version 1.0.1 or 1.0.2, as HotSpot writes them");
  if (header.id_size != 4 && header.id_size != 8)
    return fail("the heap dump claims to have identifiers of {} bytes", header.id_size);
  return header;
}

template <class Listener>
std::string parse(Input& in, const Header& header, Listener& visitor) {
  return header.id_size == 8 ? hprof::Parser<uint64_t, Listener>(in, visitor).run()
                             : hprof::Parser<uint32_t, Listener>(in, visitor).run();
}

Result<Dump> read_dump(const Opener& open, Fillers fillers) {
  Input in(TRY(open()));
  const Header header = TRY(read_header(in));
  hprof::Histogram histogram(header.id_size);
  const std::string cut_off = parse(in, header, histogram);
  histogram.suspects().settle(header.id_size);

  const bool drop = fillers == Fillers::drop && cut_off.empty();
  if (drop && !histogram.suspects().arrays().empty()) {
    Input again(TRY(open()));
    if (!parse(again, TRY(read_header(again)), histogram.suspects()).empty())
      return fail("the heap dump changed while it was read");
  }
  Dump dump{header, histogram.census(drop)};
  dump.census.set_cut_off(valid_utf8(cut_off));
  return dump;
}

bool can_be_read_twice(const std::string& path) {
  std::error_code ignored;
  return path != "-" && std::filesystem::is_regular_file(path, ignored);
}

}  // namespace

bool is_heap_dump(const std::string& path) {
  if (!can_be_read_twice(path)) return false;
  auto read = hprof::read_from_file(path);
  if (!read) return false;
  Input in(*std::move(read));
  return take_signature(in);
}

Result<records::Census> read_heap_dump(std::string_view bytes, Fillers fillers) {
  return TRY(read_dump([bytes] { return hprof::read_from_memory(bytes); }, fillers)).census;
}

Result<std::unique_ptr<records::Source>> open_heap_dump(const std::string& path, Fillers fillers) {
  auto dump = read_dump([&] { return hprof::read_from_file(path); }, can_be_read_twice(path) ? fillers : Fillers::keep);
  if (!dump) {
    const std::string& message = dump.error().message;
    return message.find(path) != std::string::npos && path != "-" ? fail("{}", message) : fail("{}: {}", path, message);
  }

  constexpr uint64_t latest_ms = INT64_MAX / 2'000'000;
  std::vector<records::Record> records(3);
  records[0].mutable_description();
  *records[1].mutable_census() = std::move(dump->census);
  records[2].mutable_end();
  for (records::Record& record : records) {
    record.mutable_process();
    record.set_time_ns(static_cast<int64_t>(std::min(dump->header.time_ms, latest_ms)) * 1'000'000);
  }
  return std::make_unique<records::FixedSource>(std::move(records));
}

}  // namespace jvmscope::import
