#include "userspace/analysis/time_window.hpp"

#include <algorithm>

#include "userspace/records/damage.hpp"

namespace jvmscope::analysis {
namespace {

using namespace std::chrono_literals;
using records::Process;

/// A time of day is its first occurrence from `earliest` on.
Duration resolve(const Moment& moment, Duration origin, Duration utc_offset, Duration earliest) {
  if (moment.kind == Moment::Kind::elapsed) return origin + moment.value;
  if (moment.kind == Moment::Kind::date) return moment.value - utc_offset;
  const Duration that_day = std::chrono::floor<std::chrono::days>(earliest + utc_offset) + moment.value - utc_offset;
  return that_day < earliest ? that_day + 24h : that_day;
}

/// A log counts what it could not read at its end, wherever that lay.
bool is_loss_of_a_whole_log(const records::Record& record) {
  return record.has_process() && record.process().pid() == 0 && !record.loss().first().empty();
}

}  // namespace

Result<> TimeWindow::place(const records::Record& first) {
  const Process::Clock clock = first.description().clock();
  for (const auto& moment : {from_, to_}) {
    if (!moment || clock == Process::UNIX) continue;
    if (clock == Process::NONE) return fail_usage("--from and --to need time stamps, and this source has none");
    if (moment->kind != Moment::Kind::elapsed)
      return fail_usage("this source has no dates: give a duration, such as 90s");
  }
  const Duration origin(clock == Process::UNIX ? first.time_ns() : 0);
  const Duration utc_offset = std::chrono::seconds(first.description().utc_offset_s());
  // Somebody who asks for 12:00 of a recording that began at 12:01 does not mean tomorrow.
  Duration earliest = origin - 1h;
  if (from_) from_ns_ = (earliest = resolve(*from_, origin, utc_offset, earliest)).count();
  if (to_) to_ns_ = resolve(*to_, origin, utc_offset, earliest).count();
  if (from_ns_ > to_ns_) return fail_usage("--to is before --from");
  return {};
}

Result<> TimeWindow::add(const records::Record& record, const records::Sink& sink) {
  if ((from_ || to_) && record.has_process() && !std::exchange(placed_, true)) TRY(place(record));
  const bool early = record.time_ns() < from_ns_;
  const bool late = record.time_ns() > to_ns_;
  has_records_ |= !early && !late;
  const auto pass_moved = [&](records::Record moved) {
    moved.set_time_ns(std::clamp(moved.time_ns(), from_ns_, to_ns_));
    sink(moved);
  };
  // Damage has the time of the record before it, and lasts until the next.
  if (early_damage_ && !early) pass_moved(*early_damage_);
  early_damage_.reset();
  if (early && records::is_damage(record.loss())) early_damage_ = record;

  if (record.has_samples() && (from_ || to_)) {
    // Samples come in batches, and each has a time of its own.
    records::Record within = record;
    auto& samples = *within.mutable_samples()->mutable_samples();
    const auto outside = [&](const records::Sample& sample) {
      return record.time_ns() - sample.age_ns() < from_ns_ || record.time_ns() - sample.age_ns() > to_ns_;
    };
    samples.erase(std::remove_if(samples.begin(), samples.end(), outside), samples.end());
    has_records_ |= !samples.empty();
    if (!samples.empty()) sink(within);
  } else if ((!early && !late) || record.has_dictionary()) {
    sink(record);
  } else if (record.has_end() || record.has_sweep_limit() || is_loss_of_a_whole_log(record) ||
             (early && (record.has_description() || record.has_placement()))) {
    // These bound the time that rates and overheads are taken over, or hold beyond their own moment.
    pass_moved(record);
  } else if (early && record.has_threads()) {
    records::Record baseline = record;
    baseline.mutable_threads()->set_baseline(true);
    sink(baseline);
  }
  return {};
}

}  // namespace jvmscope::analysis
