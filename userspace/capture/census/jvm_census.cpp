#include "userspace/capture/census/jvm_census.hpp"

#include <atomic>
#include <set>

#include "symbolizer/census/shapes.hpp"
#include "userspace/capture/clock.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using symbolizer::Address;
using symbolizer::Space;

constexpr Duration work_per_round = 2ms;
constexpr int attempts = 10;
constexpr int64_t least_tlab_bytes = 2048;

template <class Attempt>
auto persist(Attempt attempt) {
  auto result = attempt();
  for (int tried = 1; !result && tried < attempts; ++tried) result = attempt();
  return result;
}

bool is_plausible(const tlab_event& event) {
  constexpr uint64_t largest = uint64_t{1} << 57;
  return event.size <= (event.type == TLAB_CYCLE_ENDS ? largest : symbolizer::ObjectWalker::max_object_bytes) &&
         event.object < largest && static_cast<uint64_t>(event.retired_bytes) < largest && event.tlab_top < largest &&
         event.tlab_top - event.tlab_start <= symbolizer::ObjectWalker::max_object_bytes;
}

}  // namespace

Result<std::unique_ptr<JvmCensus>> JvmCensus::create(KernelSide& kernel, const JvmTarget& jvm, counted_jvm& shared) {
  const symbolizer::Hotspot& hotspot = *jvm.hotspot();
  symbolizer::Spaces spaces = TRY(symbolizer::Spaces::create(jvm.memory(), hotspot));
  if (!hotspot.flags().is_on("UseTLAB")) return fail("the JVM runs with -XX:-UseTLAB");
  symbolizer::Tlabs tlabs = TRY(symbolizer::Tlabs::create(jvm.memory(), hotspot));
  auto walker = TRY(symbolizer::make_walker(jvm.memory(), hotspot));
  return std::unique_ptr<JvmCensus>(
      new JvmCensus(kernel, jvm, shared, std::move(spaces), std::move(tlabs), std::move(walker)));
}

JvmCensus::JvmCensus(KernelSide& kernel, const JvmTarget& jvm, counted_jvm& shared, symbolizer::Spaces spaces,
                     symbolizer::Tlabs tlabs, std::unique_ptr<symbolizer::ObjectWalker> walker)
    : kernel_(kernel),
      jvm_(jvm),
      shared_(shared),
      spaces_(std::move(spaces)),
      tlabs_(std::move(tlabs)),
      walker_(std::move(walker)),
      reclamation_(jvm.memory(), jvm.libjvm(), *jvm.hotspot()),
      clock_(spaces_, shared, jvm.hotspot()->objects().layout().klass_offset == 0),
      reader_(*walker_, clock_, tallies_, symbolizer::object_alignment(*jvm.hotspot())),
      gaps_(tlabs_.reserve()),
      take_([this](const EdenPart& part) {
        reader_.add(part);
        busy_ = true;
      }) {}

JvmCensus::~JvmCensus() {
  std::atomic_ref(shared_.ready).store(false);
}

Result<> JvmCensus::start(bool launched) {
  shared_ = {};
  shared_.filling = 1;
  if (tlabs_.refilled_inline()) {
    shared_.eden_top_address = spaces_.eden_top().value;
    shared_.eden_floor = TRY(persist([&] { return spaces_.list(); })).front().bottom.value;
  }
  std::atomic_ref(shared_.ready).store(true);

  const auto spaces = launched ? persist([&] { return spaces_.list(); }) : std::vector<Space>();
  from_birth_ = launched && spaces && TRY(spaces_.collections()) == symbolizer::CollectorState();
  const std::vector<Address> listed = TRY(persist([&] { return jvm_.hotspot()->threads().list(); }));
  find_threads([all = std::set(listed.begin(), listed.end())](Address thread) { return all.contains(thread); });
  started_ = true;
  for (auto& [serial, thread] : threads_) {
    const auto look = steady_look(thread.address);
    if (look && from_birth_) adopt_tlab(thread, *look);
    if (look && from_birth_) thread.ledger.note_counter(look->state.allocated_bytes());
    if (!look || from_birth_) continue;
    thread.ledger.start_at(*look);
    if (look->state.start) claim(look->cycle, look->state.start, look->state.end);
  }
  if (!from_birth_) {
    gaps_begun_late_ = tlabs_.refilled_inline() && !persist([&] { return extend_gaps(); });
    return {};
  }

  gaps_begun_ = true;
  for (const Space& space : *spaces) {
    if (space.role != Space::Role::eden) continue;
    gaps_.add_range(0, space.bottom, space.top, spaces_.has_regions() && space.top == space.end, monotonic_ns());
    gaps_top_ = space.top;
  }
  return {};
}

void JvmCensus::find_threads(const std::function<bool(Address)>& is_java) {
  for (SlotIndex index = 0; index < kernel_.slots_used(); ++index) {
    const thread_slot slot = kernel_.read_slot(index);
    if (slot.jvm != jvm_.index() || slot.vacant != 0 || threads_.contains(slot.serial)) continue;
    if (slot.role == ROLE_INTERNAL && started_) continue;
    const Address thread = jvm_.hotspot()->threads().at_thread_pointer({slot.thread_pointer}).value_or(Address());
    if (thread && is_java(thread)) threads_.emplace(slot.serial, Thread{ThreadLedger(slot.serial), index, thread});
  }
}

Result<TlabLook> JvmCensus::steady_look(Address thread) {
  return persist([&]() -> Result<TlabLook> {
    const Cycle cycle = TRY(clock_.read()).cycle;
    const symbolizer::TlabState state = TRY(tlabs_.read_steady(thread));
    if (TRY(clock_.read()).cycle != cycle) return fail("a collection came between");
    return TlabLook{state, cycle, monotonic_ns()};
  });
}

// The first call that succeeds only finds where eden stands.
Result<> JvmCensus::extend_gaps() {
  const EdenClock::Reading before = TRY(clock_.read());
  const Address floor{std::atomic_ref(shared_.eden_floor).load()};
  const Address top = TRY(spaces_.top_at({}));
  const EdenClock::Reading after = TRY(clock_.read());
  if (before.collecting || after.collecting || before.cycle != after.cycle) return fail("a collection came between");
  if (!std::exchange(gaps_begun_, true)) {
    gaps_cycle_ = after.cycle;
    gaps_top_ = top;
  } else if (after.cycle == gaps_cycle_ && top > gaps_top_) {
    if (top <= floor) return {};
    gaps_.add_range(gaps_cycle_, std::max(gaps_top_, floor), top, false, monotonic_ns());
    if (!std::exchange(gaps_top_, top)) gaps_.expect_late_claim();
  }
  return {};
}

void JvmCensus::end_gaps(const tlab_event& event) {
  if (!tlabs_.refilled_inline() || !gaps_begun_ || stopped_ || event.cycle < gaps_cycle_) return;
  const Address floor{event.object};
  const Address start = event.cycle == gaps_cycle_ ? std::max(gaps_top_, floor) : floor;
  gaps_.add_range(event.cycle, start, floor + event.size, false, monotonic_ns());
  gaps_.hurry(monotonic_ns());
  gaps_cycle_ = event.cycle + 1;
  gaps_top_ = {};
}

bool JvmCensus::claim(Cycle cycle, Address start, Address end) {
  return !has_gaps(cycle) || gaps_.claim(cycle, start, end);
}

void JvmCensus::adopt_tlab(Thread& thread, const TlabLook& look) {
  const symbolizer::TlabState& state = look.state;
  if (state.start && has_gaps(look.cycle) && gaps_.claim(look.cycle, state.start, state.end))
    thread.ledger.open(state.start, state.end, look.cycle, state.retired_bytes);
}

void JvmCensus::look() {
  if (stopped_) return;
  if (tlabs_.refilled_inline()) {
    extend_gaps();
    find_threads([&](Address thread) { return jvm_.hotspot()->threads().object(thread).has_value(); });
  }
  const auto before = clock_.read();
  if (!before) return;
  const int64_t now_ns = monotonic_ns();
  int64_t heard_ns = now_ns;
  for (auto& [serial, thread] : threads_) {
    if (!thread.address || (!thread.ledger.has_open_tlab() && !tlabs_.refilled_inline())) continue;
    const thread_slot slot = kernel_.read_slot(thread.slot);
    if (slot.serial != serial || slot.vacant != 0) continue;
    if (slot.state != STATE_RUNNING && slot.sequence == thread.looked_sequence && thread.ledger.is_settled()) {
      thread.ledger.idle(before->cycle);
    } else if (const auto state = tlabs_.read(thread.address)) {
      thread.look = TlabLook{*state, before->cycle, now_ns};
      thread.looked_sequence = slot.sequence;
      thread.resting = state->resting;
    } else {
      thread.resting = false;
    }
    // One that has lost its CPU may have taken memory just before, and not yet said so.
    const bool held_up = !thread.resting && (slot.state == STATE_RUNNABLE || slot.state == STATE_THROTTLED);
    if (held_up) heard_ns = std::min(heard_ns, static_cast<int64_t>(slot.since_ns));
  }
  // It may have got its CPU back only this moment, so the last round counts too.
  all_heard_ns_ = std::min(std::exchange(last_heard_ns_, heard_ns), heard_ns);
  const auto after = clock_.read();
  if (after && after->cycle == before->cycle) return;
  for (auto& [serial, thread] : threads_) {
    if (std::exchange(thread.look, std::nullopt)) thread.looked_sequence.reset();
  }
}

void JvmCensus::add(const tlab_event& event) {
  if (!is_plausible(event)) return;
  if (event.type == TLAB_MARKING) return;
  if (event.type == TLAB_CYCLE_ENDS) return end_gaps(event);
  const bool allocates = event.type == TLAB_TAKEN || event.type == TLAB_BYPASSED;
  // A thread that is not known when it leaves has allocated nothing, unless it can do so unseen.
  const bool may_be_new = allocates || (tlabs_.refilled_inline() && event.retired_bytes > 0);
  if ((!may_be_new || stopped_) && !threads_.contains(event.serial)) return;
  const auto [known, is_new] = threads_.try_emplace(event.serial, Thread{ThreadLedger(event.serial), event.slot});
  Thread& thread = known->second;
  if (stopped_ && !thread.address) return;
  if (allocates || is_new) thread.address = {event.thread};
  if (allocates) return add_allocation(thread, event);
  if (!thread.address || thread.ledger.last()) return;

  const TlabLook look{
      {event.retired_bytes, {event.tlab_start}, {event.tlab_top}, {event.tlab_top}, true}, event.cycle, 0};
  thread.look.reset();
  if (event.type == TLAB_AT_REST) return thread.ledger.settle(look, take_);
  thread.ledger.leave(look, take_);
  thread.address = {};
}

void JvmCensus::add_allocation(Thread& thread, const tlab_event& event) {
  if (!thread.ledger.counts(event)) return;
  busy_ = true;
  thread.ledger.note_counter(event.retired_bytes + static_cast<int64_t>(event.tlab_top - event.tlab_start));
  const Address start{event.object};
  if (event.type == TLAB_TAKEN) {
    thread.ledger.close_before(event.retired_bytes, take_);
    if (claim(event.cycle, start, start + event.size))
      thread.ledger.open(start, start + event.size, event.cycle, event.retired_bytes);
  } else if (claim(event.cycle, start, start + event.size)) {
    reader_.add_object(event);
  }
}

bool JvmCensus::advance() {
  for (auto& [serial, thread] : threads_) {
    const auto look = thread.ledger.last() ? thread.ledger.last() : std::exchange(thread.look, std::nullopt);
    if (!look) continue;
    adopt_tlab(thread, *look);
    thread.ledger.settle(*look, take_);
  }
  gaps_.sweep(stopped_ ? monotonic_ns() : all_heard_ns_, take_);
  if (reader_.is_done()) return std::exchange(busy_, false) || !gaps_.is_done();

  const auto kept_since = reclamation_.methods_kept_since();
  reclamation_.poll();
  if (reclamation_.methods_kept_since() != kept_since) walker_->forget_classes();
  reader_.work(work_per_round);
  busy_ = false;
  return true;
}

// The caller lets some time pass before the next round, by when the last object of each thread has its header.
void JvmCensus::stop() {
  if (tlabs_.refilled_inline()) persist([&] { return extend_gaps(); });
  stopped_ = true;
  for (auto& [serial, thread] : threads_) {
    const thread_slot slot = kernel_.read_slot(thread.slot);
    auto look = thread.address ? steady_look(thread.address) : fail("it has left");
    const bool still_there = jvm_.hotspot()->threads().at_thread_pointer({slot.thread_pointer}) == thread.address;
    if (look && still_there && slot.serial == serial) {
      look->state.resting = true;
      thread.ledger.stop_at(*look);
    }
    report_counter(serial, thread);
  }
}

void JvmCensus::report_counter(uint64_t serial, Thread& thread) {
  const int64_t bytes = thread.ledger.allocated_bytes();
  const int64_t moved = bytes - std::exchange(thread.reported_bytes, bytes);
  if (moved != 0) tallies_.expect(serial, moved);
  __builtin_add_overflow(expected_bytes_, moved, &expected_bytes_);
}

// When JDK 8's stub finds eden full, it has added the old TLAB to the thread's counter, and the runtime adds it again.
// All of eden is walked there, so if no part of it was lost, the count is right and the counters are not.
void JvmCensus::allow_for_double_counts(records::Census& census) {
  const int64_t shortfall = expected_bytes_ - tallies_.counted_bytes();
  const bool complete = is_done() && !reader_.has_missed() && !gaps_begun_late_ && clock_.read();
  if (!tlabs_.refilled_inline() || gaps_cycle_ == 0 || !complete || shortfall < least_tlab_bytes) return;
  census.set_expected_bytes(census.expected_bytes() - shortfall);
  if (!counted_doubtful_) return;
  records::Census::Class& ints = *census.add_classes();
  ints.set_name("int[]");
  ints.set_estimate(true);
}

records::Census JvmCensus::take_record() {
  for (auto entry = threads_.begin(); entry != threads_.end();) {
    auto& [serial, thread] = *entry;
    report_counter(serial, thread);
    const thread_slot slot = kernel_.read_slot(thread.slot);
    const bool gone = !thread.address && (slot.serial != serial || slot.vacant != 0);
    entry = gone ? threads_.erase(entry) : std::next(entry);
  }
  records::Census census;
  tallies_.move_into(census, *walker_);
  for (const records::Census::Class& entry : census.classes()) counted_doubtful_ |= entry.doubtful_bytes() > 0;

  if (stopped_) allow_for_double_counts(census);

  // Any other loss shows as a sum that falls short of the counters.
  if (gaps_.was_hasty()) census.set_doubt("a part of eden was walked before its thread had said that it took it");
  if (counted_doubtful_ && reader_.has_missed()) census.set_doubt("fillers may hide how much was missed");
  if (std::atomic_ref(shared_.lost_events).load() != 0)
    census.set_doubt("TLABs were taken faster than jvmscope could note them");
  return census;
}

}  // namespace jvmscope::capture
