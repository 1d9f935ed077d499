#include "symbolizer/threads.hpp"

namespace jvmscope::symbolizer {

Result<Threads> Threads::create(const Memory& memory, const VmStructs& structs, const Classes& classes,
                                const Objects& objects) {
  Threads threads(memory, structs, objects);
  TRY(threads.find_native_layout());
  TRY(threads.find_java_layout(classes));

  for (const Address thread : TRY(threads.list(64))) {
    const auto current = threads.find_current_offset(thread);
    if (!current || !threads.object(thread)) continue;
    threads.layout_.current = *current;
    return threads;
  }
  return fail("the JVM has no Java thread yet");
}

Result<> Threads::find_native_layout() {
  const VmStructs& structs = *structs_;
  const VmStructs::Field* object_field = TRY(structs.field({"JavaThread::_threadObj"}));
  const uint32_t tlab = TRY(structs.offset({"Thread::_tlab"}));
  layout_.object = object_field->offset;
  layout_.through_handles = object_field->type == "OopHandle";
  layout_.mounted = structs.offset({"JavaThread::_vthread"}).value_or(0);
  layout_.state = TRY(structs.offset({"JavaThread::_thread_state"}));
  layout_.last_java_sp =
      TRY(structs.offset({"JavaThread::_anchor"})) + TRY(structs.offset({"JavaFrameAnchor::_last_Java_sp"}));
  layout_.pending_monitor = TRY(structs.offset({"JavaThread::_current_pending_monitor"}));
  layout_.waiting_monitor = TRY(structs.offset({"JavaThread::_current_waiting_monitor"}));
  layout_.allocated_bytes = TRY(structs.offset({"Thread::_allocated_bytes"}));
  layout_.tlab_start = tlab + TRY(structs.offset({"ThreadLocalAllocBuffer::_start"}));
  layout_.tlab_top = tlab + TRY(structs.offset({"ThreadLocalAllocBuffer::_top"}));
  layout_.native_name = TRY(structs.offset({"NamedThread::_name"}));
  layout_.blocked_state = static_cast<int32_t>(TRY(structs.constant({"_thread_blocked"})));
  layout_.native_state = static_cast<int32_t>(TRY(structs.constant({"_thread_in_native"})));
  return {};
}

Result<> Threads::find_java_layout(const Classes& classes) {
  const JavaFields fields = TRY(classes.fields(TRY(classes.well_known("Thread"))));
  layout_.java_thread = TRY(fields.offset("eetop"));
  layout_.name = TRY(fields.offset("name"));
  layout_.id = TRY(fields.offset("tid"));
  layout_.park_blocker = TRY(fields.offset("parkBlocker"));
  layout_.holder = fields.offset("holder").value_or(0);
  const JavaFields status_fields =
      layout_.holder == 0 ? fields : TRY(classes.fields(TRY(classes.well_known("Thread_FieldHolder"))));
  layout_.status = TRY(status_fields.offset("threadStatus"));
  return {};
}

// HotSpot keeps each Thread under a pthread key. glibc and musl both store the values of keys at a fixed distance
// above the thread pointer, so finding it for one thread finds it for all, with no symbols of either library.
Result<uint32_t> Threads::find_current_offset(Address thread) const {
  constexpr uint32_t search_bytes = 4096;
  const Address os_thread = TRY(memory_->follow(thread + TRY(structs_->offset({"JavaThread::_osthread"}))));
  const Address thread_pointer = TRY(memory_->follow(os_thread + TRY(structs_->offset({"OSThread::_pthread_id"}))));
  for (uint32_t offset = 0; offset < search_bytes; offset += word_size) {
    if (TRY(memory_->read<Address>(thread_pointer + offset)) == thread) return offset;
  }
  return fail("a thread does not keep its JavaThread near its thread pointer");
}

Result<std::vector<Address>> Threads::list(size_t limit) const {
  if (const auto current = structs_->address({"ThreadsSMRSupport::_java_thread_list"})) {
    const Address list = TRY(memory_->follow(*current));
    const uint32_t length = TRY(memory_->read<uint32_t>(list + TRY(structs_->offset({"ThreadsList::_length"}))));
    const Address array = TRY(memory_->follow(list + TRY(structs_->offset({"ThreadsList::_threads"}))));
    return memory_->read_array<Address>(array, std::min<size_t>(length, limit), limit);
  }
  const uint32_t next = TRY(structs_->offset({"JavaThread::_next"}));
  std::vector<Address> threads;
  Address thread = TRY(memory_->read<Address>(TRY(structs_->address({"Threads::_thread_list"}))));
  for (; thread && threads.size() < limit; thread = TRY(memory_->read<Address>(thread + next))) {
    threads.push_back(thread);
  }
  return threads;
}

Result<Address> Threads::at_thread_pointer(Address thread_pointer) const {
  return memory_->read<Address>(thread_pointer + layout_.current);
}

Result<Address> Threads::object_at(Address member) const {
  return objects_.root(layout_.through_handles ? TRY(memory_->follow(member)) : member);
}

Result<Address> Threads::object(Address thread) const {
  const Address object = TRY(object_at(thread + layout_.object));
  if (TRY(memory_->read<Address>(object + layout_.java_thread)) != thread) return fail("not a Java thread");
  return object;
}

Result<Address> Threads::name_string(Address object) const {
  return objects_.reference(object + layout_.name);
}

Result<std::string> Threads::name(Address object) const {
  return objects_.string(TRY(name_string(object)));
}

// The collector may have mended the references since the name was read through them, so it is read again.
bool Threads::name_is_current(Address object, std::string_view name_read) const {
  if (!objects_.layout().moves_concurrently) return true;
  const Address string = name_string(object).value_or(Address());
  return objects_.is_current(object + layout_.name) && objects_.is_current(string + objects_.layout().string_value) &&
         name(object) == name_read;
}

Result<std::string> Threads::native_name(Address thread) const {
  return memory_->read_string(TRY(memory_->follow(thread + layout_.native_name)), 64);
}

Result<int64_t> Threads::allocated_bytes(Address thread) const {
  // Retiring a TLAB raises the counter and then clears the pointers. A counter that is the same before and after they
  // are read rules out all of that race but the moment between those two steps.
  for (int attempt = 0; attempt < 4; ++attempt) {
    const int64_t retired = TRY(memory_->read<int64_t>(thread + layout_.allocated_bytes));
    const Address start = TRY(memory_->read<Address>(thread + layout_.tlab_start));
    const Address top = TRY(memory_->read<Address>(thread + layout_.tlab_top));
    if (TRY(memory_->read<int64_t>(thread + layout_.allocated_bytes)) != retired) continue;
    return start && top > start ? retired + (top - start) : retired;
  }
  return fail("the thread's TLAB keeps changing");
}

Result<std::optional<VirtualThread>> Threads::mounted(Address thread, Address carrier_object) const {
  if (layout_.mounted == 0) return std::nullopt;
  const Address current = TRY(object_at(thread + layout_.mounted));
  if (current == carrier_object || !current) return std::nullopt;
  // A collection between the two reads of the carrier makes it look like another thread. Only it has a JavaThread.
  if (TRY(memory_->read<Address>(current + layout_.java_thread))) return std::nullopt;
  std::string virtual_name = TRY(name(current));
  return VirtualThread{TRY(memory_->read<int64_t>(current + layout_.id)), std::move(virtual_name)};
}

}  // namespace jvmscope::symbolizer
