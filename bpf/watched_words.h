// Copies the words of a JVM that user space has asked for. The current task must be one of that JVM's.
#pragma once

#include "bpf/shared.h"

static __always_inline void copy_watched_words(const struct jvm_context* jvm, struct watched_words* words) {
  __u64 mask = 0;
  for (__u32 i = 0; i < MAX_WATCHED_WORDS && jvm->watched[i]; ++i) {
    // Arithmetic and not a branch, which would double the verifier's paths with each word.
    const __u64 status = read_target(NULL, &words->values[i], sizeof(__u64), jvm->watched[i]);
    mask |= (~status >> 63) << i;
  }
  words->mask = mask;
}

static __always_inline void copy_outcome(struct jvm_context* jvm) {
  struct safepoint_event* safepoint = &jvm->safepoint;
  copy_watched_words(jvm, &safepoint->after);
  bpf_probe_read_user_str(safepoint->cause, NAME_LENGTH, (const char*)jvm->cause_address);
  bpf_probe_read_user_str(safepoint->last_cause, NAME_LENGTH, (const char*)jvm->last_cause_address);
}
