#include "symbolizer/stacks/locks.hpp"

#include <algorithm>

#include "symbolizer/stacks/block.hpp"
#include "symbolizer/unsigned5.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr size_t max_monitors = 32;

/// A value of a compiled frame. The bits from the lowest are its type, whether it is in a register, and where.
struct Location {
  uint32_t bits;

  bool is_narrow() const { return (bits & 0xF) == 9; }
  bool in_register() const { return (bits & 0x10) != 0; }
  uint32_t place() const { return bits >> 5; }
};

}  // namespace

Result<Locks> Locks::create(const Memory& memory, const Hotspot& jvm) {
  const VmStructs& structs = jvm.structs();
  Locks locks(memory, jvm);
  LockLayout& layout = locks.layout_;
  layout.monitor_object = TRY(structs.offset({"ObjectMonitor::_object"}));
  layout.through_handle = jvm.threads().layout().through_handles;
  layout.monitor_owner = TRY(structs.offset({"ObjectMonitor::_owner"}));
  layout.stack_base = TRY(structs.offset({"JavaThread::_stack_base"}));
  layout.stack_size = TRY(structs.offset({"JavaThread::_stack_size"}));
  layout.owner_id = structs.offset({"JavaThread::_monitor_owner_id"}).value_or(0);

  // JDK 8 does not load the class for itself. It has one field, which follows the header.
  const auto ownable = jvm.classes().preloaded("java/util/concurrent/locks/AbstractOwnableSynchronizer");
  const ObjectLayout& objects = jvm.objects().layout();
  const uint32_t reference_size = objects.narrow_references ? 4 : 8;
  layout.lock_owner = ownable ? TRY(TRY(jvm.classes().fields(*ownable)).offset("exclusiveOwnerThread"))
                              : (objects.array_length + reference_size - 1) / reference_size * reference_size;
  return locks;
}

Result<std::optional<Blocker>> Locks::blocker(Address thread, Address object) const {
  const ThreadLayout& threads = jvm_->threads().layout();
  const Objects& objects = jvm_->objects();
  const Block native =
      TRY(Block::read(*memory_, thread, std::max(threads.pending_monitor, threads.waiting_monitor) + word_size));
  const auto waiting = native.get<Address>(threads.waiting_monitor);
  if (const Address monitor = waiting ? waiting : native.get<Address>(threads.pending_monitor)) {
    const Address member = monitor + layout_.monitor_object;
    const Address locked = TRY(objects.root(layout_.through_handle ? TRY(memory_->follow(member)) : member));
    const Address owner = TRY(memory_->read<Address>(monitor + layout_.monitor_owner));
    return Blocker{waiting ? Blocker::Kind::wait : Blocker::Kind::monitor, monitor, locked, owner};
  }

  const Address parked_on = TRY(objects.reference(object + threads.park_blocker));
  if (!parked_on) return std::nullopt;
  // Only some blockers have an owner. What is read from the others does not lead back to itself.
  const Address owner = objects.reference(parked_on + layout_.lock_owner).value_or(Address());
  const Address owner_thread = owner ? memory_->read<Address>(owner + threads.java_thread).value_or(Address()) : owner;
  const bool owned = owner_thread && jvm_->threads().object(owner_thread) == owner &&
                     class_name(parked_on).value_or("").ends_with("Sync");
  return Blocker{Blocker::Kind::park, parked_on, parked_on, owned ? owner_thread : Address()};
}

std::vector<Address> Locks::held(const Activation& frame, const StackCopy& stack, const Unwinder& unwinder) const {
  std::vector<Address> objects;
  if (frame.monitors) {
    add_compiled(frame, stack, unwinder.excludes_zero(), objects);
    std::ranges::reverse(objects);
    return objects;
  }
  // Each is a lock word and an object. Since JDK 22 the slot that says where they end counts words from the fp.
  const Address bottom = frame.cursor.fp - unwinder.bytecode_slot() - word_size;
  Address entry = stack.word(bottom);
  if (static_cast<int64_t>(entry.value) < 0) entry = frame.cursor.fp + entry.value * word_size;
  for (; stack.holds(entry) && entry < bottom && objects.size() < max_monitors; entry = entry + 2 * word_size) {
    if (const Address object = stack.word(entry + word_size)) objects.push_back(object);
  }
  return objects;
}

// A count, and for each monitor the place of its lock word, a tagged value for its object, and whether it is elided.
Result<> Locks::add_compiled(const Activation& frame, const StackCopy& stack, bool excludes_zero,
                             std::vector<Address>& objects) const {
  enum Tag : uint32_t { in_frame = 0, constant = 2 };
  const auto bytes = TRY(memory_->read<std::array<uint8_t, 4 * max_monitors>>(frame.monitors));
  Unsigned5Reader stream(bytes, excludes_zero);
  const ObjectLayout& layout = jvm_->objects().layout();
  for (uint32_t count = TRY(stream.next()); count > 0; --count) {
    TRY(stream.next());
    const uint32_t tag = TRY(stream.next());
    if (tag != in_frame && tag != constant) return fail("the object of a monitor was optimised away");
    const Location location{TRY(stream.next())};
    if (TRY(stream.next_byte()) != 0) continue;

    Address object;
    if (tag == constant) {
      object = TRY(memory_->read<Address>(frame.constants + (location.bits - 1) * word_size));
    } else if (!location.in_register()) {
      object = stack.word(frame.cursor.sp + location.place() * sizeof(uint32_t));
    } else if (location.place() == x86::hotspot_fp) {  // The one register that lasts through a call.
      object = frame.cursor.fp;
    }
    if (tag == in_frame && object && location.is_narrow()) {
      object = layout.reference_base + ((object.value & UINT32_MAX) << layout.reference_shift);
    }
    if (object) objects.push_back(object);
  }
  return {};
}

Result<std::string> Locks::class_name(Address object) const {
  return source_class_name(TRY(jvm_->classes().name(TRY(jvm_->objects().klass_of(object)))));
}

LockOwners::LockOwners(const Memory& memory, const LockLayout& layout, std::span<const Address> threads) {
  const uint32_t size = std::max({layout.stack_base, layout.stack_size, layout.owner_id}) + word_size;
  for (const Address thread : threads) {
    const auto fields = Block::read(memory, thread, size);
    if (!fields) continue;
    const auto base = fields->get<Address>(layout.stack_base);
    ranges_[base - 1] = {base - fields->get<uint64_t>(layout.stack_size), thread};
    ranges_[thread] = {thread, thread};
    // The lowest ids mean that there is no owner, or that it is not known.
    const auto id = fields->get<Address>(layout.owner_id);
    if (layout.owner_id != 0 && id.value > 2) ranges_[id] = {id, thread};
  }
}

Address LockOwners::find(Address owner) const {
  const auto found = ranges_.lower_bound(owner);
  return owner && found != ranges_.end() && owner >= found->second.start ? found->second.thread : Address();
}

}  // namespace jvmscope::symbolizer
