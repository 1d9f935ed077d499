// Where one JVM keeps what the kernel side reads. The symbolizer works it out; see its ObjectLayout and ThreadLayout.
#pragma once

#include <linux/types.h>

struct java_layout {
  __u8 known;  // Set last.
  __u8 narrow_references;
  __u8 coloured_references;
  __u8 forwarding_headers;
  __u8 through_handles;
  __u8 reference_shift;
  __u8 klass_position;
  __u8 klass_shift;
  __u64 reference_base;
  __u64 klass_base;
  __u64 klass_mask;
  __u64 string_klass;
  __u32 klass_offset;
  __u32 array_length;
  __u32 byte_array_data;
  __u32 string_value;
  __u32 string_coder;

  __u32 klass_name;
  __u32 symbol_length;
  __u32 symbol_body;

  __u32 current_thread;
  __u32 thread_object;
  __u32 mounted_object;
  __u32 thread_state;
  __u32 blocked_state;
  __u32 native_state;
  __u32 last_java_sp;
  __u32 pending_monitor;
  __u32 waiting_monitor;
  __u32 allocated_bytes;
  __u32 tlab_start;
  __u32 tlab_top;

  __u32 java_thread;
  __u32 name;
  __u32 park_blocker;
  __u32 holder;
  __u32 status;
};
