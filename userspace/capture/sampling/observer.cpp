#include "userspace/capture/sampling/observer.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using symbolizer::Address;
using symbolizer::Clock;
using symbolizer::FrameKind;

constexpr size_t max_remembered = 1 << 16;
constexpr size_t max_class_name = 1 << 16;
constexpr size_t max_threads_with_chunks = 1024;

symbolizer::StackCopy stack_of(const stack_sample& sample) {
  return {{sample.stack_start}, {reinterpret_cast<const std::byte*>(&sample + 1), sample.stack_size}};
}

template <class Triple>
Triple triple_of(const __u64* words) {
  return {{words[0]}, {words[1]}, {words[2]}};
}

}  // namespace

Observer::Observer(Pid pid, const JvmTarget& jvm, ThreadTracker& threads, symbolizer::KernelSymbols& kernel_symbols,
                   std::unique_ptr<symbolizer::Unwinder> unwinder, const symbolizer::Locks& locks, bool only_java)
    : pid_(pid),
      jvm_(jvm),
      hotspot_(*jvm.hotspot()),
      threads_(threads),
      kernel_symbols_(kernel_symbols),
      unwinder_(std::move(unwinder)),
      locks_(locks),
      copier_(jvm.memory(), hotspot_, *unwinder_, locks),
      only_java_(only_java) {}

Result<std::unique_ptr<Observer>> Observer::create(Pid pid, const JvmTarget& jvm, ThreadTracker& threads,
                                                   symbolizer::KernelSymbols& kernel_symbols, bool only_java) {
  auto unwinder = TRY(symbolizer::Unwinder::create(pid, jvm.memory(), jvm.libjvm(), *jvm.hotspot()));
  const auto locks = TRY(symbolizer::Locks::create(jvm.memory(), *jvm.hotspot()));
  return std::unique_ptr<Observer>(
      new Observer(pid, jvm, threads, kernel_symbols, std::move(unwinder), locks, only_java));
}

sampled_jvm Observer::layout_for_kernel() const {
  const symbolizer::ContinuationLayout& chunks = unwinder_->continuations();
  const symbolizer::LockLayout& locks = locks_.layout();
  return {
      .ready = false,
      .bottom_from_end = chunks.bottom_from_end,
      .monitor_through_handle = locks.through_handle,
      .stack_base = locks.stack_base,
      .continuation = chunks.continuation,
      .tail = chunks.tail,
      .chunk_parent = chunks.parent,
      .chunk_size = chunks.size,
      .chunk_sp = chunks.sp,
      .chunk_bottom = chunks.bottom,
      .chunk_stack = chunks.stack,
      .monitor_object = locks.monitor_object,
      .monitor_owner = locks.monitor_owner,
      .lock_owner = locks.lock_owner,
      .block_price_ns = 0,
      .allocation_stride = 0,
  };
}

symbolizer::FrameTable Observer::forget_frames() {
  kernel_frames_.clear();
  classes_.clear();
  return unwinder_->forget();
}

void Observer::add_chunk(const stack_sample& chunk) {
  // Chunks are left over only if their sample was lost. No more threads than there are CPUs have some under way.
  if (chunks_.size() > max_threads_with_chunks) chunks_.clear();
  Chunks& chunks = chunks_[chunk.head.serial];
  if (chunks.time_ns != chunk.head.time_ns) chunks = {chunk.head.time_ns, {}, {}};
  const symbolizer::StackCopy copy = stack_of(chunk);
  // Of a chunk that was cut, the end would be taken for the end of its frames.
  const size_t size = chunk.cut != 0 ? 0 : copy.bytes.size();
  chunks.copies.push_back({copy.start, chunks.bytes.emplace_back(copy.bytes.data(), copy.bytes.data() + size)});
}

const Observation& Observer::observe(const stack_sample& sample) {
  symbolizer::Snapshot snapshot{
      .time = Clock::time_point(Duration(sample.head.time_ns)),
      .top = triple_of<symbolizer::Cursor>(sample.top),
      .registers = triple_of<symbolizer::InterpreterRegisters>(sample.interpreter),
      .anchor = triple_of<symbolizer::Cursor>(sample.anchor),
      .stack = stack_of(sample),
      .cut = sample.cut != 0,
  };
  const auto chunks = chunks_.extract(sample.head.serial);
  if (chunks && chunks.mapped().time_ns == sample.head.time_ns) snapshot.chunks = chunks.mapped().copies;

  const sample_facts& facts = sample.facts;
  const bool allocates = sample.head.type == SAMPLE_ALLOCATION || sample.head.type == SAMPLE_OBJECT;
  const bool about_class = allocates || (sample.head.type == SAMPLE_BLOCK && only_java_);
  seen_.thread = identify(sample);
  seen_.phase = static_cast<records::Sample::Phase>(sample.head.phase);
  seen_.owner = name_owner({facts.owner});
  seen_.frames.clear();
  if (sample.head.type == SAMPLE_OBJECT) {
    const auto name = jvm_.memory().read_array<char>({facts.subject}, facts.subject_length, max_class_name);
    seen_.frames.push_back(
        class_frame(name.map([](const auto& text) { return std::string(text.begin(), text.end()); })));
  } else if (about_class) {
    seen_.frames.push_back(class_frame({facts.subject}, snapshot.time));
  }
  add_kernel_frames(sample);
  // The JVM allocates on threads that have no Java frame, too.
  add_stack(snapshot, !about_class || (allocates && snapshot.anchor.sp.value == 0 && sample.head.type != SAMPLE_OBJECT),
            seen_);
  return seen_;
}

Result<std::pair<Observation, uint64_t>> Observer::observe_blocked(SlotIndex index, const thread_slot& slot) {
  const auto now = Clock::now();
  const Address thread = hotspot_.threads().at_thread_pointer({slot.thread_pointer}).value_or(Address());
  Observation seen;
  if (!threads_.identify(index, slot.serial, seen.thread)) return fail("the thread is gone");
  uint64_t lock = 0;
  symbolizer::Cursor top;
  if (only_java_) {
    const auto object = hotspot_.threads().object(thread);
    const auto blocker = object ? TRY(locks_.blocker(thread, *object)) : std::nullopt;
    if (!blocker) return std::pair(seen, lock);
    lock = blocker->id.value;
    seen.owner = name_owner(blocker->owner);
    seen.frames.push_back(class_frame(TRY(hotspot_.objects().klass_of(blocker->object)), now));
  } else {
    top = symbolizer::read_resting_place(pid_, Tid{slot.tid}).value_or(top);
  }
  const auto snapshot = copier_.copy(thread, top, unwinder_->polled());
  add_stack(snapshot.value_or(symbolizer::Snapshot{}), !only_java_, seen);
  return std::pair(std::move(seen), lock);
}

void Observer::add_stack(const symbolizer::Snapshot& snapshot, bool native, Observation& seen) {
  unwinder_->unwind(snapshot, {.native = native}, stack_);
  seen.frames.insert(seen.frames.end(), stack_.frames.begin(), stack_.frames.end());
}

// The sample says which String was the thread's name. That can be read for as long as objects have not moved.
const records::ThreadIdentity& Observer::identify(const stack_sample& sample) {
  if (known_threads_.size() > max_remembered) known_threads_.clear();
  KnownThread& known = known_threads_[sample.head.serial];
  records::ThreadIdentity& identity = known.identity;
  // A thread that has just started does not yet look like what it is.
  if (identity.kind() == records::NATIVE && !threads_.identify(sample.head.slot, sample.head.serial, identity)) {
    identity.set_tid(sample.tid);
  }
  const bool is_java = identity.kind() == records::JAVA || identity.kind() == records::NATIVE;
  if (!is_java || sample.name == 0 || (sample.name == known.name && sample.epoch == known.epoch)) return identity;
  known.name = sample.name;
  known.epoch = sample.epoch;

  auto name = hotspot_.objects().string({sample.name});
  if (!name || jvm_.still_epoch() != sample.epoch) {
    // The String may have moved, and the JavaThread may be another thread's by now.
    threads_.identify(sample.head.slot, sample.head.serial, identity);
    return identity;
  }
  identity.set_name(*std::move(name));
  return identity;
}

void Observer::add_kernel_frames(const stack_sample& sample) {
  const size_t depth = std::min<size_t>(sample.kernel_depth, SAMPLED_KERNEL_FRAMES);
  for (size_t i = 0; i < depth; ++i) {
    const uint64_t address = sample.kernel_frames[i] - (i == 0 ? 0 : 1);
    const auto [known, is_new] = kernel_frames_.try_emplace(address);
    if (is_new) {
      known->second = unwinder_->frames().intern(
          {FrameKind::kernel, std::string(kernel_symbols_.find(address).value_or("[kernel]"))});
    }
    // The frames above the scheduler's are those of the tracepoint, and of this very program.
    if (sample.head.type == SAMPLE_BLOCK && unwinder_->frames()[known->second].name == "__schedule")
      seen_.frames.clear();
    seen_.frames.push_back(known->second);
  }
}

symbolizer::FrameId Observer::class_frame(const Result<std::string>& internal_name) {
  return unwinder_->frames().intern(
      {FrameKind::klass, internal_name ? source_class_name(*internal_name) : "[unknown class]"});
}

// If classes were unloaded since the sample, only one that was also there before is believed.
symbolizer::FrameId Observer::class_frame(Address klass, Clock::time_point time) {
  if (time > unwinder_->polled()) unwinder_->keep_up();
  if (classes_.size() > max_remembered) classes_.clear();
  const auto known = classes_.find(klass.value);
  if (known != classes_.end() && known->second.seen_alive >= unwinder_->classes_kept_since()) {
    if (time >= unwinder_->classes_kept_since() || known->second.first_seen <= time) return known->second.frame;
  }
  const FrameId frame = class_frame(hotspot_.classes().name(klass));
  unwinder_->keep_up();
  const bool same = known != classes_.end() && known->second.frame == frame && known->second.first_seen <= time;
  if (!same && time < unwinder_->classes_kept_since()) return class_frame(fail("it may have been unloaded"));
  classes_[klass.value] = {frame, same ? known->second.first_seen : time, time};
  return frame;
}

std::optional<std::string> Observer::name_owner(Address owner) {
  if (!owner) return std::nullopt;
  const symbolizer::Threads& threads = hotspot_.threads();
  if (const auto now = Clock::now(); now > owners_due_ + (owners_.find(owner) ? 1s : 0s)) {
    owners_ = {jvm_.memory(), locks_.layout(), threads.list().value_or(std::vector<Address>())};
    owners_due_ = Clock::now() + 100 * (Clock::now() - now);  // At most a hundredth of the time goes into this.
  }
  const auto name = threads.object(owners_.find(owner)).and_then([&](Address object) { return threads.name(object); });
  return name ? std::optional(*name) : std::nullopt;
}

}  // namespace jvmscope::capture
