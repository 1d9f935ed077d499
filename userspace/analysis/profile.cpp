#include "userspace/analysis/profile.hpp"

#include <algorithm>

namespace jvmscope::analysis {
namespace {

using records::Sample;
using records::Samples;

// Far more than any real total, and far from overflowing when totals are added up.
constexpr int64_t largest_amount = int64_t{1} << 52;

std::string event_name(const Samples& samples) {
  switch (samples.event()) {
    case Samples::CPU:
      return "cpu";
    case Samples::OFF_CPU:
      return "offcpu";
    case Samples::LOCK:
    case Samples::WAKE_UP:
      return "lock";
    case Samples::ALLOCATION:
      return "alloc";
    default:
      return samples.counter();
  }
}

template <class T>
uint32_t intern(std::string key, const T& value, std::unordered_map<std::string, uint32_t>& numbers,
                std::vector<T>& values) {
  const auto [known, is_new] = numbers.try_emplace(std::move(key), values.size());
  if (is_new) values.push_back(value);
  return known->second;
}

template <class Rows>
void accumulate(Rows& rows, const Profile::Row& row) {
  const auto [known, is_new] = rows.try_emplace({row.thread, row.stack, row.owner}, row);
  if (is_new) return;
  known->second.count += row.count;
  known->second.weight += row.weight;
}

bool matches_any(const std::vector<std::string>& patterns, std::string_view text) {
  return std::ranges::any_of(patterns, [&](const std::string& pattern) { return matches_pattern(pattern, text); });
}

}  // namespace

bool matches_pattern(std::string_view pattern, std::string_view text) {
  size_t star = pattern.find('*');
  if (star == std::string_view::npos) return pattern == text;
  if (!text.starts_with(pattern.substr(0, star))) return false;
  for (size_t matched = star;;) {
    pattern.remove_prefix(star + 1);
    text.remove_prefix(matched);
    star = pattern.find('*');
    if (star == std::string_view::npos) return text.ends_with(pattern);
    matched = text.find(pattern.substr(0, star));
    if (matched == std::string_view::npos) return false;
    matched += star;
  }
}

Profile::Unit unit_of(std::string_view event) {
  const bool timed = event == "cpu" || event == "wall" || event == "offcpu" || event == "lock";
  return timed ? Profile::Unit::nanoseconds : event == "alloc" ? Profile::Unit::bytes : Profile::Unit::events;
}

ProfileBuilder::ProfileBuilder(ProfileQuery query) : query_(std::move(query)) {
  for (auto* patterns : {&query_.include, &query_.exclude}) {
    for (std::string& pattern : *patterns) std::ranges::replace(pattern, '/', '.');
  }
  profile_.unit = unit_of(profile_.event = query_.event);
}

void ProfileBuilder::add(const records::Record& record) {
  Process& process = processes_[records::ProcessKey(record.process())];
  if (record.has_dictionary()) learn(record.dictionary(), process.dictionary);
  if (record.has_samples()) add_samples(record, process);
  if (!record.has_pause() || query_.during != ProfileQuery::During::gc) return;
  if (record.pause().has_collection())
    process.collections[record.time_ns()] = record.time_ns() - record.pause().total_ns();
  decide(process, record.time_ns());
}

// After damage the numbers no longer line up, and nothing is learnt until the next generation.
void ProfileBuilder::learn(const records::StackDictionary& news, Dictionary& dictionary) {
  if (news.generation() != dictionary.generation) dictionary = {news.generation(), {}, {}, {}};
  if (news.first_frame() != dictionary.frames.size() || news.first_stack() != dictionary.stacks.size() ||
      news.first_thread() != dictionary.threads.size()) {
    return;
  }
  for (const records::Frame& frame : news.frames()) {
    dictionary.frames.push_back(intern(frame.SerializeAsString(), frame, frame_numbers_, profile_.frames));
  }
  for (const records::ThreadIdentity& thread : news.threads()) {
    dictionary.threads.push_back(intern(thread.SerializeAsString(), thread, thread_numbers_, profile_.threads));
  }
  for (const auto& recorded : news.stacks()) {
    std::vector<uint32_t> stack;
    stack.reserve(recorded.frames().size());
    for (const uint32_t frame : recorded.frames()) {
      if (frame >= dictionary.frames.size()) return;
      stack.push_back(dictionary.frames[frame]);
    }
    std::string key(reinterpret_cast<const char*>(stack.data()), stack.size() * sizeof(uint32_t));
    dictionary.stacks.push_back(intern(std::move(key), stack, stack_numbers_, profile_.stacks));
  }
}

std::optional<Profile::Row> ProfileBuilder::resolve(const Sample& sample, const Samples& samples,
                                                    const Dictionary& dictionary) {
  if (samples.generation() != dictionary.generation || sample.stack() >= dictionary.stacks.size() ||
      std::max(sample.thread(), sample.owner()) >= dictionary.threads.size()) {
    return std::nullopt;
  }
  return Profile::Row{dictionary.threads[sample.thread()], dictionary.stacks[sample.stack()],
                      sample.has_owner() ? std::optional(dictionary.threads[sample.owner()]) : std::nullopt,
                      std::clamp<int64_t>(sample.count(), 0, INT32_MAX),
                      std::clamp<int64_t>(sample.weight(), 0, largest_amount)};
}

void ProfileBuilder::add_samples(const records::Record& record, Process& process) {
  const Samples& samples = record.samples();
  const std::string& event = *profile_.available.insert(event_name(samples)).first;
  if (on_sample && samples.event() != Samples::WAKE_UP) {
    for (const Sample& sample : samples.samples()) {
      if (const auto row = resolve(sample, samples, process.dictionary))
        on_sample(event, sample.age_ns(), profile_, *row);
    }
  }
  if (event != query_.event && (query_.event != "wall" || (event != "cpu" && event != "offcpu"))) return;
  profile_.interval = std::max(profile_.interval, samples.interval());
  profile_.counts_objects |= samples.event() == Samples::ALLOCATION && !samples.counter().empty();
  if (profile_.start_ns == 0) profile_.start_ns = record.time_ns();
  profile_.end_ns = record.time_ns();

  for (const Sample& sample : samples.samples()) {
    const auto row = resolve(sample, samples, process.dictionary);
    if (!row) {
      ++profile_.unresolved;
      continue;
    }
    if (query_.during == ProfileQuery::During::gc) {
      if (sample.phase() != Sample::RUNNING) process.undecided.emplace_back(record.time_ns() - sample.age_ns(), *row);
    } else if (query_.during == ProfileQuery::During::always || sample.phase() == Sample::REACHING) {
      accumulate(samples.event() == Samples::WAKE_UP ? wake_ups_ : rows_, *row);
    }
  }
}

void ProfileBuilder::decide(Process& process, int64_t known_until_ns) {
  std::erase_if(process.undecided, [&](const auto& entry) {
    const auto& [time_ns, row] = entry;
    const auto pause = process.collections.lower_bound(time_ns);
    if (pause != process.collections.end() && time_ns >= pause->second) accumulate(rows_, row);
    return time_ns <= known_until_ns;
  });
  constexpr int64_t longest_delay_ns = 60'000'000'000;
  process.collections.erase(process.collections.begin(),
                            process.collections.lower_bound(profile_.end_ns - longest_delay_ns));
}

std::vector<Profile::Row> ProfileBuilder::select(const std::map<Key, Profile::Row>& rows) const {
  std::vector<bool> included;
  std::vector<bool> excluded;
  for (const records::Frame& frame : profile_.frames) {
    included.push_back(matches_any(query_.include, frame.name()));
    excluded.push_back(matches_any(query_.exclude, frame.name()));
  }
  std::vector<Profile::Row> selected;
  for (const auto& [key, row] : rows) {
    const std::vector<uint32_t>& stack = profile_.stacks[row.stack];
    const auto has = [&](const std::vector<bool>& marked) {
      return std::ranges::any_of(stack, [&](uint32_t frame) { return marked[frame]; });
    };
    if (query_.only_java && profile_.threads[row.thread].kind() != records::JAVA) continue;
    if (!query_.threads.empty() && !matches_any(query_.threads, profile_.threads[row.thread].name())) continue;
    if ((query_.include.empty() || has(included)) && (query_.exclude.empty() || !has(excluded)))
      selected.push_back(row);
  }
  std::ranges::sort(selected, {},
                    [](const Profile::Row& row) { return std::tuple(-row.weight, row.thread, row.stack, row.owner); });
  return selected;
}

Profile ProfileBuilder::finish() {
  for (auto& [key, process] : processes_) decide(process, INT64_MAX);
  profile_.rows = select(rows_);
  profile_.wake_ups = select(wake_ups_);
  return std::move(profile_);
}

}  // namespace jvmscope::analysis
