#include "userspace/capture/java_thread.hpp"

#include "userspace/base/text.hpp"

namespace jvmscope::capture {
namespace {

using symbolizer::Address;

std::string kernel_name(const thread_slot& slot) {
  return valid_utf8({slot.comm, strnlen(slot.comm, sizeof slot.comm)});
}

}  // namespace

records::ThreadKind to_record(symbolizer::ThreadKind kind) {
  constexpr std::array kinds{records::NATIVE, records::JAVA, records::GC, records::COMPILER, records::VM};
  return kinds.at(static_cast<size_t>(kind));
}

void JavaThread::refresh(const thread_slot& slot, const symbolizer::Threads* threads, std::optional<uint32_t> epoch) {
  if (threads == nullptr) {
    name_ = kernel_name(slot);
    return;
  }
  if (killed_) return;  // It can still be read for a moment, but has been counted to its end.
  const Address thread = threads->at_thread_pointer({slot.thread_pointer}).value_or(Address());
  const Address object = thread ? threads->object(thread).value_or(Address()) : Address();
  has_object_ = static_cast<bool>(object);
  if (!object) {
    if (has_java_name_) return;
    name_from_kernel(slot, thread ? threads->native_name(thread).value_or("") : "", static_cast<bool>(thread));
    return;
  }

  read_name(slot, *threads, object, epoch);
  mounted_ = threads->mounted(thread, object).value_or(std::nullopt);

  const auto bytes = threads->allocated_bytes(thread);
  if (!bytes) return;
  if (std::exchange(thread_, thread) != thread) earlier_bytes_ += std::exchange(current_bytes_, 0);
  if (!baseline_bytes_) baseline_bytes_ = slot.newborn != 0 ? 0 : *bytes;
  current_bytes_ = std::max(current_bytes_, *bytes);
  left_ = false;
}

// Reading a String takes a third of the system calls of a refresh, and a new name is a new String.
void JavaThread::read_name(const thread_slot& slot, const symbolizer::Threads& threads, Address object,
                           std::optional<uint32_t> epoch) {
  const Address string = epoch ? threads.name_string(object).value_or(Address()) : Address();
  const auto source = string ? std::optional(std::pair(string, *epoch)) : std::nullopt;
  if (source && source == name_source_) return;

  auto name = threads.name(object);
  const std::string_view comm(slot.comm, strnlen(slot.comm, sizeof slot.comm));
  if (name && (symbolizer::agrees_with_kernel(*name, comm) || threads.name_is_current(object, *name))) {
    set_java_name(*std::move(name));
    if (!keeps_name_) name_source_ = source;
  } else if (!has_java_name_) {
    name_ = kernel_name(slot);
    kind_ = to_record(symbolizer::kind_of_java_thread(name_));
  }
}

void JavaThread::leave_jvm(const java_exit_event& event) {
  if (!baseline_bytes_ && event.newborn != 0) baseline_bytes_ = 0;
  killed_ = event.killed != 0;
  if (event.has_name != 0) set_java_name(symbolizer::decode_string({event.name, event.name_size}, event.utf16 != 0));
  earlier_bytes_ += std::max<int64_t>(std::exchange(current_bytes_, 0), event.allocated_bytes);
  mounted_.reset();
  left_ = keeps_name_ = true;
}

void JavaThread::exit(const thread_slot& slot, bool in_jvm) {
  lost_count_ = !left_;
  mounted_.reset();
  name_from_afar(slot, in_jvm);
}

void JavaThread::name_from_afar(const thread_slot& slot, bool in_jvm) {
  if (has_java_name_ || kind_ != records::NATIVE) return;
  if (in_jvm) {
    name_from_kernel(slot, "", left_ || slot.role == ROLE_JAVA);
  } else {
    name_ = kernel_name(slot);
  }
}

std::optional<int64_t> JavaThread::allocated_bytes() const {
  if (!baseline_bytes_ || lost_count_) return std::nullopt;
  return earlier_bytes_ + current_bytes_ - *baseline_bytes_;
}

void JavaThread::set_java_name(std::string name) {
  if (has_java_name_ && (keeps_name_ || name == name_)) return;
  name_ = std::move(name);
  name_source_.reset();
  kind_ = to_record(symbolizer::kind_of_java_thread(name_));
  has_java_name_ = true;
}

void JavaThread::name_from_kernel(const thread_slot& slot, std::string_view native_name, bool known_to_jvm) {
  std::string name = kernel_name(slot);
  if (const auto internal = symbolizer::identify_internal_thread(name, native_name)) {
    // Once the JVM is gone only the kernel's shorter name is left.
    if (known_to_jvm || kind_ == records::NATIVE) name_ = valid_utf8(internal->name);
    kind_ = to_record(internal->kind);
    return;
  }
  name_ = std::move(name);
  kind_ = known_to_jvm ? to_record(symbolizer::kind_of_java_thread(name_)) : records::NATIVE;
}

}  // namespace jvmscope::capture
