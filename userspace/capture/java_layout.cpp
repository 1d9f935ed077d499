#include "userspace/capture/java_layout.hpp"

#include "bpf/abi/java_state.h"

JAVA_INLINE long read_target(const void* target, void* buffer, __u32 size, __u64 address) {
  const auto* memory = static_cast<const jvmscope::symbolizer::Memory*>(target);
  return memory->read_bytes({address}, {static_cast<std::byte*>(buffer), size}) ? 0 : -1;
}

namespace jvmscope::capture {

java_layout layout_for_kernel(const symbolizer::Hotspot& jvm) {
  const symbolizer::ObjectLayout& objects = jvm.objects().layout();
  const symbolizer::ClassLayout& classes = jvm.classes().layout();
  const symbolizer::ThreadLayout& threads = jvm.threads().layout();
  return {
      .known = false,
      .narrow_references = objects.narrow_references,
      .coloured_references = objects.coloured_references,
      .forwarding_headers = objects.forwarding_headers,
      .through_handles = threads.through_handles,
      .reference_shift = static_cast<__u8>(objects.reference_shift),
      .klass_position = static_cast<__u8>(objects.klass_position),
      .klass_shift = static_cast<__u8>(objects.klass_shift),
      .reference_base = objects.reference_base.value,
      .klass_base = objects.klass_base.value,
      .klass_mask = objects.klass_mask,
      .string_klass = objects.string_klass.value,
      .klass_offset = objects.klass_offset,
      .array_length = objects.array_length,
      .byte_array_data = objects.byte_array_data,
      .string_value = objects.string_value,
      .string_coder = objects.string_coder,
      .klass_name = classes.name,
      .symbol_length = classes.symbol_length,
      .symbol_body = classes.symbol_body,
      .current_thread = threads.current,
      .thread_object = threads.object,
      .mounted_object = threads.mounted,
      .thread_state = threads.state,
      .blocked_state = static_cast<__u32>(threads.blocked_state),
      .native_state = static_cast<__u32>(threads.native_state),
      .last_java_sp = threads.last_java_sp,
      .pending_monitor = threads.pending_monitor,
      .waiting_monitor = threads.waiting_monitor,
      .allocated_bytes = threads.allocated_bytes,
      .tlab_start = threads.tlab_start,
      .tlab_top = threads.tlab_top,
      .java_thread = threads.java_thread,
      .name = threads.name,
      .park_blocker = threads.park_blocker,
      .holder = threads.holder,
      .status = threads.status,
  };
}

std::optional<thread_state> read_blocked_state(const symbolizer::Memory& memory, const java_layout& layout,
                                               symbolizer::Address thread_pointer) {
  java_reader in{&layout, &memory, 0};
  java_memo memo{};
  java_find_thread(&in, &memo, thread_pointer.value);
  if (memo.thread == 0) return std::nullopt;
  const auto state = static_cast<thread_state>(java_blocked_state(&in, &memo, 0));
  return in.failed != 0 ? std::nullopt : std::optional(state);
}

}  // namespace jvmscope::capture
