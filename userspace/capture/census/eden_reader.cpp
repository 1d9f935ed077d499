#include "userspace/capture/census/eden_reader.hpp"

#include "userspace/capture/clock.hpp"

namespace jvmscope::capture {
namespace {

using Survival = EdenClock::Survival;

constexpr size_t max_waiting = 1 << 18;
constexpr int64_t retry_ns = 1'000'000;
constexpr int max_failures = 11;  // The wait doubles each time, so this outlasts a pause of two seconds.
constexpr int64_t header_delay_ns = 5'000'000;
constexpr int64_t small_part_bytes = 64 << 10;

}  // namespace

// A slow thread's TLAB can lie at the bottom of eden, which is the first to be reused. What is new in it is little.
void EdenReader::add(const EdenPart& part) {
  const int64_t size = part.stretch.end - part.stretch.start;
  if (size <= 0) return;
  if (parts_.size() + retries_.size() >= max_waiting) {
    missed_ = true;
  } else if (size <= small_part_bytes) {
    parts_.push_front({part});
  } else {
    parts_.push_back({part});
  }
}

void EdenReader::add_object(const tlab_event& event) {
  const auto type = walker_.find_class({event.klass});
  if (!type || event.size < type->shape.fixed_bytes) {
    missed_ = true;
    return;
  }
  ObjectTally tally{1, static_cast<int64_t>(event.size), 0, {}};
  const symbolizer::Shape& shape = type->shape;
  if (shape.kind == symbolizer::Shape::Kind::array) {
    if (uint32_t{1} << shape.element_shift == alignment_) {
      tally.lengths.add((event.size - shape.fixed_bytes) >> shape.element_shift);
    } else if (arrays_.size() < max_waiting) {
      arrays_.push_back({event, type->id, monotonic_ns() + header_delay_ns});
    }
  }
  tallies_.add(type->id, tally, event.serial);
}

void EdenReader::work(Duration budget) {
  int64_t now_ns = monotonic_ns();
  const int64_t until_ns = now_ns + budget.count();
  std::erase_if(retries_, [&](const Waiting& waiting) {
    if (waiting.due_ns <= now_ns) parts_.push_front(waiting);
    return waiting.due_ns <= now_ns;
  });
  read_lengths(now_ns);
  for (; !parts_.empty() && now_ns < until_ns; now_ns = monotonic_ns()) {
    const Waiting waiting = parts_.front();
    parts_.pop_front();
    read(waiting, now_ns);
  }
}

void EdenReader::read(Waiting waiting, int64_t now_ns) {
  const auto& [stretch, cycle, serial] = waiting.part;
  Survival survival = clock_.survival(cycle, stretch.start);
  if (survival == Survival::intact) {
    const bool whole = walker_.walk(stretch) == stretch.end;
    survival = clock_.survival(cycle, stretch.start);
    if (whole && survival == Survival::intact) return tallies_.add_walk(walker_, serial);
    // The threads have caught up. Going on just ahead of them would waste every walk, so it gets a lead.
    if (survival == Survival::gone) {
      for (size_t lead = parts_.size() / 4; lead > 0 && parts_.front().part.cycle == cycle; --lead) parts_.pop_front();
    }
    // A collector borrows the lengths of large arrays while it copies them, so a failure need not last.
    ++waiting.failures;
  }
  waiting.due_ns = survival == Survival::unknown_yet ? now_ns : now_ns + (retry_ns << waiting.failures);
  if (survival == Survival::gone || waiting.failures > max_failures) {
    missed_ = true;
  } else {
    retries_.push_back(waiting);
  }
}

// The object is counted already. If its header is gone by now, it lacks only its length.
void EdenReader::read_lengths(int64_t now_ns) {
  constexpr int64_t patience_ns = 500'000'000;
  for (size_t left = arrays_.size(); left > 0 && arrays_.front().due_ns <= now_ns; --left) {
    const Array array = arrays_.front();
    arrays_.pop_front();
    if (const auto length = walker_.array_length({array.event.object}, {array.event.klass}, array.event.size)) {
      tallies_.classes()[array.id].lengths.add(*length);
    } else if (!clock_.has_ended(array.event.cycle) && now_ns < array.due_ns + patience_ns) {
      arrays_.push_back(array);
    }
  }
}

}  // namespace jvmscope::capture
