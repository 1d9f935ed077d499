#include "userspace/capture/census/heap_snapshot.hpp"

#include <algorithm>
#include <set>

#include "symbolizer/census/shapes.hpp"
#include "userspace/base/text.hpp"
#include "userspace/capture/census/heap_survey.hpp"
#include "userspace/capture/clock.hpp"
#include "userspace/host/jvm_process.hpp"
#include "userspace/host/process.hpp"
#include "userspace/records/fixed_source.hpp"

namespace jvmscope::capture {
namespace {

using records::Census;
using symbolizer::ObjectWalker;

constexpr int64_t slack_bytes = 1 << 20;

/// Sets the objects of a survey against the threads' own statistics. Those tell how much of int[] is filler, and which
/// humongous objects are new, since neither can be seen in the objects themselves.
class Reckoning {
 public:
  Reckoning(Survey& survey, const ObjectWalker& walker) : survey_(survey), walker_(walker) {
    for (auto& [id, tally] : survey.eden.classes()) {
      if (walker.name(id) == "int[]") ints_ = &tally;
    }
  }

  Census settle(Census::Scope scope, int64_t unwalkable_bytes) {
    Census census;
    census.set_scope(scope);
    const int64_t in_eden = survey_.eden.counted_bytes() - take_out_fillers() + survey_.unwalked_bytes;
    const int64_t elsewhere = survey_.allocated_bytes - in_eden;
    if (scope == Census::HEAP) {
      add_tenured();
    } else {
      add_young_humongous(elsewhere);
      if (survey_.has_collected && !survey_.humongous.empty() && elsewhere < -slack_bytes)
        census.set_doubt("threads have exited or gone on, so there is no telling which humongous objects are new");
    }
    if (survey_.disturbed)
      census.set_doubt("collections moved objects during the walk, so some are counted twice or not at all");

    survey_.eden.move_into(census, walker_);
    int64_t known = survey_.unwalked_bytes;
    for (Census::Class& entry : *census.mutable_classes()) {
      known += entry.bytes();
      entry.set_estimate(guessed_.contains(entry.name()));
    }
    // An object that is too large for eden goes to the old generation, where only the counters show it.
    const int64_t unseen = survey_.allocated_bytes - 2 * survey_.overstated_bytes - known;
    census.set_expected_bytes(known + (scope == Census::HEAP ? unwalkable_bytes : unseen > slack_bytes ? unseen : 0));
    census.set_filler_bytes(survey_.filler_bytes);
    return census;
  }

 private:
  int64_t take_out_fillers() {
    if (ints_ == nullptr || ints_->doubtful_bytes == 0) return 0;
    guessed_.insert("int[]");
    const int64_t taken =
        std::clamp<int64_t>(survey_.tlab_filler_bytes - survey_.told_tlab_filler_bytes, 0, ints_->doubtful_bytes);
    const int64_t usual_size =
        std::max<int64_t>(survey_.tlab_filler_bytes / std::max<int64_t>(survey_.tlab_fillers, 1), 1);
    ints_->bytes -= taken;
    ints_->count -= std::min({(taken + usual_size / 2) / usual_size, survey_.tlab_fillers, ints_->count - 1});
    std::exchange(ints_->lengths, {}).for_each([&](uint32_t length, int64_t count) {
      if (count > survey_.tlab_fillers || length % 2 != 0) ints_->lengths.add(length, count);
    });
    survey_.filler_bytes += taken;

    // Threads that have exited took their statistics with them, and left more in eden than the others account for.
    const int64_t of_others = survey_.eden.counted_bytes() - taken - survey_.allocated_bytes + survey_.overstated_bytes;
    ints_->doubtful_bytes = std::clamp<int64_t>(of_others, 0, ints_->doubtful_bytes - taken);
    return taken;
  }

  // As many of them as the counters leave room for. G1 hands them the lowest free regions, so the highest come first.
  void add_young_humongous(int64_t room) {
    const int64_t doubt = survey_.overstated_bytes / 2;
    room -= doubt;
    bool sure = true;
    std::vector<Survey::Humongous> old;
    std::ranges::reverse(survey_.humongous);
    for (const Survey::Humongous& object : survey_.humongous) {
      const int64_t margin = room - object.tally.bytes / 2;
      const bool young = margin >= 0 || !survey_.has_collected;
      sure &= std::abs(margin) > doubt;
      if (!young) {
        old.push_back(object);
        continue;
      }
      room -= object.tally.bytes;
      survey_.eden.add(object.id, object.tally);
    }
    const bool is_choice = !old.empty() && old.size() < survey_.humongous.size();
    for (const Survey::Humongous& object : survey_.humongous) {
      if (survey_.has_collected && (!sure || is_choice)) guessed_.insert(walker_.name(object.id));
    }
    survey_.humongous = std::move(old);
  }

  void add_tenured() {
    Tallies& all = survey_.eden;
    for (const auto& object : survey_.humongous) all.add(object.id, object.tally);
    for (auto& [id, tally] : survey_.tenured.classes()) {
      // A collector's fillers are the ends of its own buffers, and the dead space that it may leave: 5% by default.
      if (tally.doubtful_bytes > 0) guessed_.insert(walker_.name(id));
      tally.doubtful_bytes = std::min(tally.doubtful_bytes, survey_.tenured.counted_bytes() / 20);
      all.add(id, tally);
    }
  }

  Survey& survey_;
  const ObjectWalker& walker_;
  ObjectTally* ints_ = nullptr;
  std::set<std::string> guessed_;
};

Result<Census> count(const symbolizer::Memory& memory, const symbolizer::Hotspot& jvm, Census::Scope scope,
                     Duration patience) {
  const auto spaces = symbolizer::Spaces::create(memory, jvm);
  if (!spaces)
    return fail("this heap cannot be walked: {}. `alloc` without this option samples it", spaces.error().message);
  const auto tlabs = TRY(symbolizer::Tlabs::create(memory, jvm));
  const auto walker = TRY(symbolizer::make_walker(memory, jvm));
  Survey survey = TRY(HeapSurveyor(jvm, *spaces, tlabs, *walker).survey(scope == Census::HEAP, patience));
  const bool skips_old = scope == Census::HEAP && jvm.collector() == symbolizer::Collector::cms;
  const std::optional<int64_t> unwalkable = skips_old ? jvm.heap().old.used.read(memory) : 0;
  Census census = Reckoning(survey, *walker).settle(scope, std::min(unwalkable.value_or(0), int64_t{1} << 56));
  if (!unwalkable) {
    census.clear_expected_bytes();
    census.set_doubt("the old generation of CMS is left out, and without performance counters its size is unknown");
  }
  return census;
}

Result<std::vector<records::Record>> read_records(const host::JvmProcess& process, Census::Scope scope,
                                                  Duration patience) {
  const host::ProcessStat stat = TRY(host::read_stat(process.pid()));
  if (!process.libjvm().is_hotspot()) return fail("only HotSpot's heap can be walked");
  const auto jvm = TRY(symbolizer::Hotspot::attach(process.memory(), process.libjvm()));

  std::vector<records::Record> records(3);
  records[0].mutable_description()->set_command(valid_utf8(stat.command));
  records::Jvm& described = *records[0].mutable_description()->mutable_jvm();
  described.set_main(jvm.main());
  described.set_version(jvm.version());
  described.set_collector(std::string(name_of(jvm.collector())));
  *records[1].mutable_census() = TRY(count(process.memory(), jvm, scope, patience));
  records[2].mutable_end();
  const Calendar calendar;
  const int64_t now_ns = calendar.from_monotonic(monotonic_ns());
  for (records::Record& record : records) {
    record.mutable_process()->set_pid(number(process.pid()));
    record.mutable_process()->set_start_ns(calendar.from_boot(stat.started));
    record.set_time_ns(now_ns);
  }
  return records;
}

}  // namespace

Result<std::unique_ptr<records::Source>> take_snapshot(Pid pid, Census::Scope scope, Duration patience) {
  const auto process = TRY(host::JvmProcess::open(pid));
  return std::make_unique<records::FixedSource>(TRY(process.vouch_for(read_records(process, scope, patience))));
}

}  // namespace jvmscope::capture
