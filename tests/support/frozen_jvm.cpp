#include "tests/support/frozen_jvm.hpp"

#include <fcntl.h>
#include <sys/wait.h>

#include <csignal>

#include "symbolizer/census/shapes.hpp"
#include "symbolizer/census/spaces.hpp"
#include "symbolizer/census/tlabs.hpp"
#include "symbolizer/gc_counters.hpp"
#include "symbolizer/stacks/thread_copy.hpp"
#include "symbolizer/stacks/thread_facts.hpp"

namespace jvmscope::tests {
namespace {

using namespace symbolizer;

struct Lie {
  enum Kind : uint8_t { replace, add, copy, point, extreme, kinds };

  uint32_t read;
  uint16_t within;
  uint8_t kind;
  uint8_t width;
  uint64_t value;
};
static_assert(sizeof(Lie) == FrozenJvm::lie_bytes);

Libjvm freeze(Child& process) {
  process.await_out("ready\n");
  process.signal(SIGSTOP);
  waitpid(number(process.pid()), nullptr, WUNTRACED);
  return Libjvm::open(process.pid(), find_libjvm(read_mappings(process.pid()).value()).value()).value();
}

Result<> walk_some_objects(const Memory& memory, const Hotspot& jvm) {
  constexpr int64_t bytes_of_each = 2048;
  const Spaces spaces = TRY(Spaces::create(memory, jvm));
  const auto walker = TRY(make_walker(memory, jvm));
  spaces.collections();
  for (const Space& space : TRY(spaces.list())) {
    spaces.top_at(space.bottom);
    walker->walk({space.bottom, std::min(space.top, space.bottom + bytes_of_each)});
  }
  const Tlabs tlabs = TRY(Tlabs::create(memory, jvm));
  for (const Address thread : TRY(jvm.threads().list(4))) {
    tlabs.history(thread);
    const TlabState tlab = TRY(tlabs.read_steady(thread));
    walker->walk({tlab.start, std::min(tlab.top, tlab.start + bytes_of_each), true});
  }
  return {};
}

}  // namespace

FrozenJvm::FrozenJvm(const Jdk& jdk, const Arguments& flags)
    : process_(jdk.java(Arguments{"-Xbatch", "-Xmx64m"} + flags, {"Stuck", "deoptimise"})),
      libjvm_(freeze(process_)),
      truth_(process_.pid()),
      cached_truth_(truth_) {}

Result<> FrozenJvm::read_bytes(Address address, std::span<std::byte> bytes) const {
  TRY(cached_truth_.read_bytes(address, bytes));
  if (reads_.empty() && !bytes.empty()) learnt_.emplace(address, bytes.size());
  for (auto lie = lies_.lower_bound(address); lie != lies_.end() && lie->first < address + bytes.size(); ++lie) {
    bytes[lie->first - address] = lie->second;
  }
  return {};
}

void FrozenJvm::stop_learning() {
  reads_.assign(learnt_.begin(), learnt_.end());
}

FrozenJvm::Address FrozenJvm::place(uint32_t read, uint16_t within) const {
  const auto [start, size] = reads_[read % reads_.size()];
  return start + (within % size & ~size_t{3});
}

void FrozenJvm::lie(std::span<const uint8_t> lies) {
  constexpr std::array<uint64_t, 6> extremes{0, 1, INT32_MAX, 1U << 31, INT64_MAX, UINT64_MAX};
  lies_.clear();
  for (Lie lie{}; lies.size() >= sizeof lie; lies = lies.subspan(sizeof lie)) {
    std::memcpy(&lie, lies.data(), sizeof lie);
    const Address at = place(lie.read, lie.within);
    const Address elsewhere = place(lie.value, lie.value >> 32);
    const auto word_at = [this](Address address) { return cached_truth_.read<uint64_t>(address).value_or(0); };
    // Copying another pointer, or pointing at what was read before, makes cycles and confuses types.
    const std::array<uint64_t, Lie::kinds> words{lie.value, word_at(at) + static_cast<int8_t>(lie.value),
                                                 word_at(elsewhere), elsewhere.value,
                                                 extremes[lie.value % extremes.size()]};
    const uint64_t word = words[lie.kind % Lie::kinds];
    for (size_t i = 0; i < size_t{8} >> lie.width % 4; ++i) lies_[at + i] = static_cast<std::byte>(word >> 8 * i);
  }
}

void FrozenJvm::write_lies() {
  const Descriptor memory = Descriptor::open("/proc/" + process_.pid_text() + "/mem", O_RDWR).value();
  const auto write = [&](Address address, std::byte byte) {
    return pwrite(memory.get(), &byte, 1, static_cast<off_t>(address.value)) == 1;
  };
  for (const auto& [address, byte] : std::exchange(overwritten_, {})) write(address, byte);
  for (const auto& [address, byte] : lies_) {
    const auto before = truth_.read<std::byte>(address);
    if (before && write(address, byte)) overwritten_[address] = *before;
  }
}

std::vector<std::pair<Jdk, Arguments>> varied_jvms() {
  return {
      {{8}, {"-XX:+UseConcMarkSweepGC"}},
      {{11}, {"-XX:+UseParallelGC", "-XX:-UseCompressedOops"}},
      {{17}, {"-XX:+UseG1GC"}},
      {{21}, {"-XX:+UseZGC", "-XX:+ZGenerational"}},
      {{25}, {"-XX:+UseSerialGC", "-XX:+UseCompactObjectHeaders"}},
  };
}

Result<size_t> read_everything(const FrozenJvm& jvm) {
  const Hotspot hotspot = TRY(Hotspot::attach(jvm, jvm.libjvm()));
  const Heap& heap = hotspot.heap();
  for (const Pool& pool :
       {heap.whole, heap.eden, heap.survivor, heap.old, hotspot.non_heap().metaspace, hotspot.non_heap().code_cache}) {
    pool.used.read(jvm);
    pool.committed.read(jvm);
  }
  find_gc_counters(hotspot);
  for (const HeapSpace& space : find_heap_spaces(jvm, hotspot)) space.read(jvm);
  if (const auto table = find_card_table(jvm, hotspot))
    table->cards_of(table->swept.read(jvm).value_or(AddressRange()));
  walk_some_objects(jvm, hotspot);

  const auto unwinder = TRY(Unwinder::create(jvm.process().pid(), jvm, jvm.libjvm(), hotspot));
  const Locks locks = TRY(Locks::create(jvm, hotspot));
  const ThreadFactsReader facts = TRY(ThreadFactsReader::create(jvm, hotspot));
  const std::vector<Address> threads = TRY(hotspot.threads().list(100));
  const LockOwners owners(jvm, locks.layout(), threads);
  ThreadCopier copier(jvm, hotspot, *unwinder, locks);
  size_t frames = 0;
  for (const Address thread : threads) {
    hotspot.threads().allocated_bytes(thread);
    hotspot.threads().native_name(thread);
    if (const auto known = facts.read(thread)) {
      hotspot.threads().mounted(thread, known->object);
      if (const auto blocker = locks.blocker(thread, known->object).value_or(std::nullopt)) owners.find(blocker->owner);
    }
    const auto snapshot = copier.copy(thread, {}, Clock::now());
    if (!snapshot) continue;
    Stack stack;
    unwinder->unwind(*snapshot, {.native = false, .activations = true}, stack);
    frames += stack.frames.size();
    for (const Activation& frame : stack.activations) {
      for (const Address object : locks.held(frame, snapshot->stack, *unwinder)) locks.class_name(object);
    }
  }
  return frames;
}

}  // namespace jvmscope::tests
