#include "userspace/render/profile_formats.hpp"
#include "userspace/render/protobuf_message.hpp"

namespace jvmscope::render {
namespace {

using view::Profile;

// The fields of perftools.profiles.Profile. Those of the messages within it are numbered in the order of their use.
enum : uint32_t {
  sample_type = 1,
  sample,
  location = 4,
  function,
  string_table,
  time = 9,
  duration,
  period_type,
  period
};

}  // namespace

std::string pprof(const Profile& profile) {
  Message out;
  std::unordered_map<std::string, int64_t> strings;
  const auto text = [&](const std::string& value) {
    const auto [known, is_new] = strings.try_emplace(value, strings.size());
    if (is_new) out.bytes(string_table, value);
    return known->second;
  };
  text("");

  constexpr std::array units{"nanoseconds", "bytes", "count"};
  Message weight_type;
  weight_type.number(1, text(profile.event)).number(2, text(units.at(static_cast<size_t>(profile.unit))));
  out.message(sample_type, Message().number(1, text("samples")).number(2, text("count")));
  out.message(sample_type, weight_type).message(period_type, weight_type).number(period, profile.interval);
  out.number(time, profile.start_ns).number(duration, profile.end_ns - profile.start_ns);

  std::vector<bool> used(profile.frames.size());
  for (const Profile::Row& row : profile.rows) {
    Message locations;
    for (const uint32_t frame : profile.stacks[row.stack]) {
      locations.varint(frame + 1);
      used[frame] = true;
    }
    Message entry;
    entry.message(1, locations).message(2, Message().varint(row.count).varint(row.weight));
    entry.message(3, Message().number(1, text("thread")).number(2, text(profile.threads[row.thread].name())));
    if (row.owner)
      entry.message(3, Message().number(1, text("owner")).number(2, text(profile.threads[*row.owner].name())));
    out.message(sample, entry);
  }

  std::map<std::pair<int64_t, int64_t>, int64_t> functions;
  for (uint32_t i = 0; i < profile.frames.size(); ++i) {
    if (!used[i]) continue;
    const records::Frame& frame = profile.frames[i];
    const int64_t name = text(frame.name());
    const int64_t file = text(frame.file());
    const auto [known, is_new] = functions.try_emplace({name, file}, functions.size() + 1);
    if (is_new) out.message(function, Message().number(1, known->second).number(2, name).number(4, file));
    out.message(location,
                Message().number(1, i + 1).message(4, Message().number(1, known->second).number(2, frame.line())));
  }
  return out.take();
}

}  // namespace jvmscope::render
