#include "symbolizer/census/tlabs.hpp"

#include <algorithm>

#include "symbolizer/census/shapes.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr uint32_t max_extent = 4096;
constexpr int64_t max_tlab_bytes = int64_t{1} << 35;
constexpr int64_t max_counter = int64_t{1} << 60;

Result<uint64_t> read_reserve(const Memory& memory, const Hotspot& jvm) {
  const VmStructs& structs = jvm.structs();
  const uint64_t alignment = object_alignment(jvm);
  const auto prefetch_words =
      TRY(memory.read<uint16_t>(TRY(structs.address({"ThreadLocalAllocBuffer::_reserve_for_allocation_prefetch",
                                                     "Abstract_VM_Version::_reserve_for_allocation_prefetch"}))));
  // Until JDK 11 the smallest filler is an empty int[]. Later it is an Object, which can always be made to fit if it is
  // no larger than the alignment.
  const ObjectLayout& objects = jvm.objects().layout();
  const uint64_t object = objects.klass_offset + word_size;
  const bool always_array = structs.has("ThreadLocalAllocBuffer::_fast_refill_waste");
  const uint64_t filler = always_array ? objects.array_length + sizeof(int32_t) : object > alignment ? object : 0;
  return align_up(std::max(filler, prefetch_words * word_size), alignment);
}

}  // namespace

Result<Tlabs> Tlabs::create(const Memory& memory, const Hotspot& jvm) {
  const VmStructs& structs = jvm.structs();
  const uint32_t tlab = TRY(structs.offset({"Thread::_tlab"}));
  Tlabs tlabs(memory);
  const ThreadLayout& thread = tlabs.thread_ = jvm.threads().layout();
  tlabs.end_ = tlab + TRY(structs.offset({"ThreadLocalAllocBuffer::_end"}));
  tlabs.refills_ = tlab + TRY(structs.offset({"ThreadLocalAllocBuffer::_number_of_refills"}));
  tlabs.bypasses_ = tlab + TRY(structs.offset({"ThreadLocalAllocBuffer::_slow_allocations"}));
  tlabs.desired_size_ = tlab + TRY(structs.offset({"ThreadLocalAllocBuffer::_desired_size"}));
  // _allocated_before_last_gc is not exported, and comes next.
  tlabs.earlier_bytes_ = tlab + TRY(structs.offset({"ThreadLocalAllocBuffer::_refill_waste_limit"})) + word_size;
  for (const char* name : {"_refill_waste", "_slow_refill_waste", "_fast_refill_waste"}) {
    if (const auto offset = structs.offset({fmt::format("ThreadLocalAllocBuffer::{}", name)}))
      tlabs.wastes_.push_back(tlab + *offset);
  }
  const uint32_t last =
      std::max({thread.allocated_bytes, thread.tlab_start, thread.tlab_top, tlabs.end_, thread.state});
  if (last > max_extent - word_size) return fail("the JVM claims that its threads have fields at offset {}", last);
  tlabs.extent_ = last + word_size;
  tlabs.in_vm_state_ = static_cast<int32_t>(TRY(structs.constant({"_thread_in_vm"})));
  tlabs.reserve_ = TRY(read_reserve(memory, jvm));
  tlabs.refilled_inline_ =
      jvm.collector() != Collector::g1 && structs.has("Abstract_VM_Version::_reserve_for_allocation_prefetch");
  return tlabs;
}

Result<std::pair<TlabState, int32_t>> Tlabs::read_with_state(Address thread) const {
  std::array<std::byte, max_extent> bytes;
  TRY(memory_->read_bytes(thread, std::span(bytes).first(extent_)));
  const auto field = [&]<class T>(uint32_t offset, T value) {
    std::memcpy(&value, &bytes[offset], sizeof value);
    return value;
  };
  const int32_t state = field(thread_.state, int32_t{});
  TlabState tlab{field(thread_.allocated_bytes, int64_t{}), field(thread_.tlab_start, Address()),
                 field(thread_.tlab_top, Address()), field(end_, Address()),
                 state == thread_.blocked_state || state == thread_.native_state};
  const bool none = !tlab.start && !tlab.top && !tlab.end;
  const bool sound = tlab.start && tlab.start <= tlab.top && tlab.top <= tlab.end &&
                     tlab.end.value - tlab.start.value < max_tlab_bytes && tlab.end.value < max_counter;
  if ((!none && !sound) || tlab.retired_bytes < 0 || tlab.retired_bytes > max_counter)
    return fail("a thread's TLAB is changing");
  if (sound) tlab.end = tlab.end + reserve_;
  return std::pair(tlab, state);
}

Result<TlabState> Tlabs::read(Address thread) const {
  return TRY(read_with_state(thread)).first;
}

// Retiring a TLAB raises the counter and then clears the pointers, so in between its bytes are there twice.
Result<TlabState> Tlabs::read_steady(Address thread) const {
  constexpr int attempts = 100;
  Result<TlabState> last = fail("a thread's TLAB keeps changing");
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const auto now = read_with_state(thread);
    if (!now) continue;
    const auto& [tlab, state] = *now;
    const bool same = last && last->retired_bytes == tlab.retired_bytes && last->start == tlab.start;
    last = tlab;
    if (same && state != in_vm_state_) break;
  }
  return last;
}

Result<TlabHistory> Tlabs::history(Address thread) const {
  TlabHistory history;
  const uint32_t refills = TRY(memory_->read<uint32_t>(thread + refills_));
  history.has_allocated = refills > 0 || TRY(memory_->read<uint32_t>(thread + bypasses_)) > 0;
  history.earlier_bytes = std::clamp<int64_t>(TRY(memory_->read<int64_t>(thread + earlier_bytes_)), 0, max_counter);
  history.tlab_bytes = static_cast<int64_t>(TRY(memory_->read<uint32_t>(thread + desired_size_)) * word_size);
  history.fillers = std::max<int64_t>(refills, 1) - 1;
  for (const uint32_t waste : wastes_)
    history.filler_bytes += static_cast<int64_t>(TRY(memory_->read<uint32_t>(thread + waste)) * word_size);
  return history;
}

}  // namespace jvmscope::symbolizer
