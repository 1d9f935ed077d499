#include "userspace/analysis/gc_sizing.hpp"

#include <algorithm>
#include <cmath>

namespace jvmscope::analysis {
namespace {

constexpr int64_t megabyte = 1 << 20;
constexpr int64_t largest_young = int64_t{1} << 40;

Duration rounded(double nanoseconds) {
  return Duration(std::llround(std::clamp(nanoseconds, 0.0, 1e18)));
}

class YoungModel {
 public:
  explicit YoungModel(const GcRun& run) : sums_(run.heap.young), regional_(run.jvm().collector() == "G1") {
    const auto count = static_cast<double>(sums_.count);
    interval_ns_ = sums_.interval_ns / count;
    pause_ns_ = sums_.stop_ns / count;
    const Distribution others =
        run.pauses.collections.select([](const Kind& kind) { return kind.scope != records::Collection::YOUNG; });
    other_overhead_ = static_cast<double>(others.total().count()) / static_cast<double>(run.length.count());
    if (sums_.sized == 0 || sums_.eden <= 0) return;
    eden_ = mean(sums_.eden);
    young_ = young_size(run);
    fixed_share_ = fit_fixed_share();
  }

  std::optional<int64_t> young_bytes() const { return young_ ? std::optional(std::llround(*young_)) : std::nullopt; }

  YoungSetting at(std::optional<int64_t> young_bytes, double load) const {
    double eden = 1;
    if (young_bytes && young_) {
      // G1's survivors take as many regions as they need. Elsewhere they have a fixed share.
      const auto size = static_cast<double>(*young_bytes);
      eden = regional_ ? std::max(size - (*young_ - eden_) * load, size * 0.8) / std::max(eden_, *young_ * 0.8)
                       : size / *young_;
    }
    const double copied = sums_.survived + sums_.promoted;
    const double copying = copied > 0 ? (sums_.survived * load + sums_.promoted * eden) / copied : load;
    const double scale = fixed_share_ + (1 - fixed_share_) * copying;
    const double interval_ns = interval_ns_ * eden / load;
    return {.rate = {},
            .young_bytes = young_bytes,
            .interval = rounded(interval_ns),
            .pause = rounded(pause_ns_ * scale),
            .longest_pause = rounded(static_cast<double>(sums_.longest_stop.count()) * scale),
            .overhead = std::min(pause_ns_ * scale / interval_ns + other_overhead_ * load, 1.0)};
  }

 private:
  double mean(double sum) const { return sum / static_cast<double>(sums_.sized); }

  /// The part of a pause that does not depend on the bytes copied: 0 unless a straight line explains the pauses well.
  double fit_fixed_share() const {
    const double copied = mean(sums_.survived + sums_.promoted);
    const double stop = mean(sums_.sized_stop_ns);
    const double covariance = mean(sums_.copied_times_stop) - copied * stop;
    const double copied_variance = mean(sums_.copied_squared) - copied * copied;
    const double stop_variance = mean(sums_.stop_squared) - stop * stop;
    if (covariance <= 0 || covariance * covariance < copied_variance * stop_variance / 2 || copied_variance <= 0)
      return 0;
    return std::clamp(1 - covariance / copied_variance * copied / stop, 0.0, 1.0);
  }

  const YoungCycles& sums_;
  bool regional_;
  double interval_ns_ = 0;
  double pause_ns_ = 0;
  double other_overhead_ = 0;
  double eden_ = 0;
  std::optional<double> young_;
  double fixed_share_ = 0;
};

/// The smallest whole number of megabytes for which `holds` is true, given that it stays true above.
template <class Predicate>
int64_t first_size(Predicate holds) {
  int64_t low = 0;
  for (int64_t high = largest_young / megabyte + 1; high - low > 1;) {
    const int64_t middle = (low + high) / 2;
    (holds(middle * megabyte) ? high : low) = middle;
  }
  return (low + 1) * megabyte;
}

// A larger young generation lowers the overhead and lengthens the pauses, so the gates bound it from both sides.
YoungRange range_within(const Gates& gates, const YoungModel& model, double load, const GcRun& run) {
  const Distribution young =
      run.pauses.collections.select([](const Kind& kind) { return kind.scope == records::Collection::YOUNG; });
  const double p99_share = static_cast<double>(young.percentile(99).count()) /
                           static_cast<double>(std::max<int64_t>(young.max().count(), 1));
  const int64_t smallest =
      first_size([&](int64_t size) { return model.at(size, load).overhead <= gates.max_overhead.value_or(1); });
  const int64_t too_large = first_size([&](int64_t size) {
    const Duration longest = model.at(size, load).longest_pause;
    return longest > gates.max_pause.value_or(Duration::max()) ||
           longest * p99_share > gates.max_p99.value_or(Duration::max());
  });
  if (smallest >= too_large) return {};
  return {true, gates.max_overhead ? std::optional(smallest) : std::nullopt,
          too_large <= largest_young ? std::optional(too_large - megabyte) : std::nullopt};
}

PerTransaction per_transaction(double rate, const HeapFlow& heap) {
  const auto each = [&](std::optional<double> per_second) {
    return per_second ? std::optional(*per_second / rate) : std::nullopt;
  };
  PerTransaction result{
      .allocated = each(heap.allocated.per_second()), .surviving = {}, .promoted = each(heap.promoted.per_second())};
  if (result.allocated && heap.young.eden > 0)
    result.surviving = *result.allocated * std::min(heap.young.first_time_survivors / heap.young.eden, 1.0);
  return result;
}

}  // namespace

double young_size(const GcRun& run) {
  if (const auto fixed = run.flag("NewSize"); fixed && fixed == run.flag("MaxNewSize"))
    return static_cast<double>(*fixed);
  const YoungCycles& sums = run.heap.young;
  const auto count = static_cast<double>(std::max<int64_t>(sums.sized, 1));
  if (run.jvm().collector() == "G1") return sums.young_before / count;
  const double committed = sums.young_committed / count;
  const double eden = sums.eden / count;
  if (run.jvm().collector().starts_with("J9")) return std::max(committed, eden);
  // HotSpot's logs count eden and one survivor space, and -Xmn counts both.
  if (committed >= eden) return 2 * committed - eden;
  const auto ratio = static_cast<double>(std::max<int64_t>(run.flag("SurvivorRatio").value_or(8), 1));
  return eden * (ratio + 2) / ratio;
}

Result<Sizing> size_heap(const SizingQuestion& question, const Gates& gates, const GcRun& run) {
  if (!run.heap.allocated.per_second())
    return fail("sizing needs two collections or more, with heap sizes and time stamps");
  Sizing sizing;
  if (question.rate) sizing.per_transaction = per_transaction(*question.rate, run.heap);
  const bool predicts = question.target_rate || question.young_bytes;
  if (run.heap.young.count < 2 || run.heap.young.interval_ns <= 0) {
    if (!predicts) return sizing;
    return fail(
        "a prediction needs three young collections or more that a full eden caused. ZGC and Shenandoah have none");
  }

  const YoungModel model(run);
  if (question.young_bytes && !model.young_bytes()) {
    return fail(
        "--young needs the size of the young generation, which the log does not give. Use -Xlog:gc*, or up to JDK 8 "
        "-XX:+PrintGCDetails");
  }
  sizing.measured = model.at(model.young_bytes(), 1);
  sizing.measured->rate = question.rate;
  const double load = question.target_rate && question.rate ? *question.target_rate / *question.rate : 1;
  if (predicts) {
    sizing.expected = model.at(question.young_bytes ? question.young_bytes : model.young_bytes(), load);
    sizing.expected->rate = question.target_rate ? question.target_rate : question.rate;
  }
  if (gates.any() && model.young_bytes()) sizing.meets_gates = range_within(gates, model, load, run);
  // Twice the live set leaves a collection of the old generation as much to free as it has to mark.
  if (const auto live = run.heap.live.marks().level()) sizing.old_bytes = 2 * *live;
  return sizing;
}

}  // namespace jvmscope::analysis
