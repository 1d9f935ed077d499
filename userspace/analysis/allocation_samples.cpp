#include "userspace/analysis/allocation_samples.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "userspace/analysis/generated_names.hpp"

namespace jvmscope::analysis {
namespace {

constexpr double standard_errors = 3;

/// Samples, with the sum of the squares of their weights.
struct Weights {
  double sum = 0;
  double squares = 0;

  void add(const Profile::Row& row) {
    const auto weight = static_cast<double>(row.weight);
    sum += weight;
    squares += weight * weight / static_cast<double>(std::max<int64_t>(row.count, 1));
  }
};

/// The samples of one thread, or of all.
struct Mix {
  Weights all;
  std::map<std::string, Weights> by_class;
};

/// Empty if the stack does not start with one.
std::string class_of(const Profile& profile, const Profile::Row& row) {
  const std::vector<uint32_t>& stack = profile.stacks[row.stack];
  const bool has_class = !stack.empty() && profile.frames[stack.front()].kind() == records::Frame::CLASS;
  return has_class ? stable_name(profile.frames[stack.front()].name()) : "";
}

struct Guess {
  double bytes = 0;
  double variance = 0;
  double disagreement = 0;  // Between what the samples and what the counted part would make of it.
};

struct Estimate {
  std::map<std::string, Guess> by_class;
  double unlisted = 0;

  /// What was counted of a thread is a far larger sample than its samples are, but only they have seen what was missed.
  /// So each has a say in proportion to what was counted and missed.
  void share_out(double missed, const Mix& mix, std::span<const AllocatingThread::Part> counted) {
    std::map<std::string, std::pair<double, double>> shares;  // By the samples, and by the count.
    double counted_bytes = 0;
    for (const auto& part : counted) counted_bytes += static_cast<double>(part.bytes);
    // Samples say nothing of less than one of them stands for.
    if (mix.all.sum == 0 || missed < mix.all.squares / mix.all.sum) {
      unlisted += missed;
      return;
    }
    for (const auto& part : counted)
      shares[part.name].second = static_cast<double>(part.bytes) / std::max(counted_bytes, 1.0);
    const double scale = missed / mix.all.sum;
    for (const auto& [name, weights] : mix.by_class) {
      shares[name].first = weights.sum / mix.all.sum;
      by_class[name].variance += weights.squares * scale * scale;
    }
    const double trust = counted_bytes / (counted_bytes + missed);
    for (const auto& [name, share] : shares) {
      by_class[name].bytes += missed * std::lerp(share.first, share.second, trust);
      if (counted_bytes > 0) by_class[name].disagreement += missed * std::abs(share.first - share.second);
    }
    // A class can have as much as three samples stand for, and yet have none.
    unlisted += std::min(missed, standard_errors * scale * mix.all.squares / mix.all.sum);
  }
};

Estimate estimate(int64_t missed, const Allocations& allocations) {
  const Profile& profile = *allocations.profile;
  Mix everybody;
  std::map<int32_t, Mix> by_tid;
  for (const Profile::Row& row : profile.rows) {
    const std::string name = class_of(profile, row);
    if (name.empty()) continue;
    for (Mix* mix : {&everybody, &by_tid[profile.threads[row.thread].tid()]}) {
      mix->all.add(row);
      mix->by_class[name].add(row);
    }
  }

  // What was counted with no thread to its name makes the threads' shortfalls add up to more than was missed.
  const auto shortfall = [](const AllocatingThread& thread) {
    return static_cast<double>(std::max<int64_t>(thread.allocated_bytes - thread.counted_bytes, 0));
  };
  double shortfalls = 0;
  for (const AllocatingThread& thread : allocations.threads) shortfalls += shortfall(thread);

  Estimate result;
  if (shortfalls == 0) result.share_out(static_cast<double>(missed), everybody, {});
  for (const AllocatingThread& thread : allocations.threads) {
    if (shortfall(thread) == 0) continue;
    result.share_out(shortfall(thread) / shortfalls * static_cast<double>(missed), by_tid[thread.identity.tid()],
                     thread.classes);
  }
  return result;
}

}  // namespace

void estimate_missed(int64_t missed, Allocations& allocations) {
  if (missed == 0) return;
  Estimate guess = estimate(missed, allocations);
  const auto at_most_missed = [&](double bytes) { return std::llround(std::min(bytes, static_cast<double>(missed))); };
  allocations.unlisted_error_bytes = at_most_missed(guess.unlisted);

  const auto add = [&](AllocatedClass& row, const Guess& part) {
    row.error_bytes += at_most_missed(standard_errors * std::sqrt(part.variance) + part.disagreement + guess.unlisted);
    if (row.counted.count == 0) {
      row.bytes += at_most_missed(part.bytes);
      return;
    }
    // In whole objects, so that a few missed bytes leave a class of large arrays as it was counted.
    const double size = std::max(static_cast<double>(row.counted.bytes) / static_cast<double>(row.counted.count), 1.0);
    const double objects = std::floor(part.bytes / size);
    row.count = row.counted.count + at_most_missed(objects);
    row.bytes += at_most_missed(objects * size);
  };
  for (AllocatedClass& row : allocations.classes) {
    const auto known = guess.by_class.extract(row.name);
    add(row, known ? known.mapped() : Guess());
  }
  for (const auto& [name, part] : guess.by_class) {
    if (part.bytes < 16) continue;  // Less than any object.
    AllocatedClass& row = allocations.classes.emplace_back();
    row.name = name;
    add(row, part);
  }
}

void find_sites(Allocations& allocations) {
  const Profile& profile = *allocations.profile;
  std::vector<uint64_t> frame_keys;
  frame_keys.reserve(profile.frames.size());
  for (const records::Frame& frame : profile.frames)
    frame_keys.push_back(std::hash<std::string>()(stable_name(frame.name())));

  struct Sampled {
    uint32_t stack;
    double weight = 0;
    int64_t samples = 0;
  };
  std::map<std::string, std::map<uint64_t, Sampled>> by_class;
  for (const Profile::Row& row : profile.rows) {
    uint64_t key = 0;
    for (const uint32_t frame : profile.stacks[row.stack]) key = key * 0x100000001B3 + frame_keys[frame];
    Sampled& site = by_class[class_of(profile, row)].try_emplace(key, Sampled{row.stack}).first->second;
    site.weight += static_cast<double>(row.weight);
    site.samples += row.count;
  }
  by_class.erase("");

  for (AllocatedClass& row : allocations.classes) {
    double total = 0;
    for (const auto& [key, site] : by_class[row.name]) total += site.weight;
    if (total == 0) continue;
    for (const auto& [key, site] : by_class[row.name])
      row.sites.push_back(
          {key, site.stack, std::llround(site.weight / total * static_cast<double>(row.bytes)), site.samples});
    std::ranges::stable_sort(row.sites, std::greater(), &AllocationSite::bytes);
  }
}

}  // namespace jvmscope::analysis
