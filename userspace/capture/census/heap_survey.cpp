#include "userspace/capture/census/heap_survey.hpp"

#include <algorithm>
#include <thread>

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using symbolizer::Address;
using symbolizer::CollectorState;
using symbolizer::Space;
using symbolizer::Stretch;

constexpr int attempts = 5;
constexpr int most_second_looks = 4;

// Memory is handed out before its thread notes the TLAB, and a top rises before the header below it is written.
constexpr Duration settling_time = 2ms;

}  // namespace

Result<Survey> HeapSurveyor::survey(bool with_tenured, Duration patience) {
  for (int tried = 1;; ++tried) {
    TRY(await_mutators(patience));
    const bool last = tried == attempts;
    auto found = attempt(with_tenured, !last);
    if (last || (found && !found->disturbed)) return found;
    walker_.forget_classes();
  }
}

Result<> HeapSurveyor::await_mutators(Duration patience) const {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (TRY(spaces_.collections()).in_progress) {
    if (std::chrono::steady_clock::now() > deadline) {
      return fail(
          "the JVM has been collecting for {} s, and its heap cannot be walked meanwhile: `jvmscope gc` shows why",
          std::chrono::duration<double>(patience).count());
    }
    std::this_thread::sleep_for(1ms);
  }
  return {};
}

Result<> HeapSurveyor::read_counters(Survey& survey) const {
  const auto add = [](int64_t& sum, int64_t more) { sum = std::clamp<int64_t>(sum + more, 0, int64_t{1} << 56); };
  for (const Address thread : TRY(jvm_.threads().list())) {
    const auto state = tlabs_.read_steady(thread);
    const auto history = tlabs_.history(thread);
    if (!state || !history) continue;
    const int64_t bytes = state->allocated_bytes() - history->earlier_bytes;
    // A thread whose objects are all too large for a TLAB has no statistics.
    if (!history->has_allocated && bytes <= 2 * history->tlab_bytes) continue;
    add(survey.allocated_bytes, bytes);
    if (survey.has_collected) add(survey.overstated_bytes, std::min(bytes, history->tlab_bytes));
    add(survey.tlab_fillers, history->fillers);
    add(survey.tlab_filler_bytes, history->filler_bytes);
  }
  return {};
}

Result<> HeapSurveyor::find_tlabs() {
  std::this_thread::sleep_for(settling_time);
  open_tlabs_.clear();
  for (const Address thread : TRY(jvm_.threads().list())) {
    if (const auto state = tlabs_.read_steady(thread); state && state->start) open_tlabs_[state->start] = *state;
  }
  std::this_thread::sleep_for(settling_time);
  return {};
}

Result<Survey> HeapSurveyor::attempt(bool with_tenured, bool gives_up) {
  Survey survey;
  const CollectorState before = TRY(spaces_.collections());
  survey.has_collected = before.all != 0;
  survey.disturbed = before.in_progress;
  TRY(read_counters(survey));
  std::vector<Space> spaces = TRY(spaces_.list());
  TRY(find_tlabs());
  second_looks_ = 0;

  // What a young collection moves comes first. Only a full one touches an old generation that is in one piece.
  std::ranges::stable_sort(spaces, {}, &Space::role);
  for (const Space& space : spaces) {
    if (space.role == Space::Role::eden) {
      walk_eden(space, survey);
    } else if (space.role == Space::Role::humongous) {
      const bool whole = walker_.walk({space.bottom, space.end, false, UINT64_MAX, true}) == space.end;
      if (!whole && with_tenured) survey.unwalked_bytes += space.top - space.bottom;
      walker_.for_each_class(
          [&](Tallies::ClassId id, const ObjectTally& tally) { survey.humongous.push_back({id, tally}); });
    } else if (with_tenured) {
      const Stretch stretch{space.bottom, space.top, false, 0};
      keep_walk(stretch, walker_.walk(stretch), survey.tenured, survey);
    } else {
      continue;
    }
    const CollectorState now = TRY(spaces_.collections());
    survey.disturbed |= space.role == Space::Role::old ? now.full != before.full : now != before;
    if (survey.disturbed && gives_up) break;
  }
  return survey;
}

void HeapSurveyor::walk_eden(const Space& space, Survey& survey) {
  const int64_t earlier_fillers = survey.filler_bytes;
  for (Address next = space.bottom; next < space.top;) {
    const auto found = open_tlabs_.lower_bound(next);
    const bool has_tlab = found != open_tlabs_.end() && found->first < space.top;
    if (has_tlab && found->first == next) {
      const Stretch used{next, found->second.top};
      keep_walk(used, walker_.walk(used), survey.eden, survey);
      next = std::max(found->second.end, next + 1);
      continue;
    }
    const Address end = has_tlab ? found->first : space.top;
    const Stretch stretch{next, end, spaces_.has_regions() && end == space.end, tlabs_.reserve()};
    const Address reached = walker_.walk(stretch);
    if (reached != end && second_looks_++ < most_second_looks && find_tlabs()) continue;
    keep_walk(stretch, reached, survey.eden, survey);
    next = end;
  }
  // A region can end in a filler of its own too, which is often far larger than a TLAB may waste.
  const int64_t told = survey.filler_bytes - earlier_fillers;
  if (!spaces_.has_regions() ||
      (told >= static_cast<int64_t>(tlabs_.reserve()) && told <= (space.end - space.bottom) / 64))
    survey.told_tlab_filler_bytes += told;
}

void HeapSurveyor::keep_walk(const Stretch& stretch, Address reached, Tallies& tallies, Survey& survey) const {
  tallies.add_walk(walker_);
  survey.filler_bytes += walker_.filler_bytes();
  survey.unwalked_bytes += stretch.end - reached;
}

}  // namespace jvmscope::capture
