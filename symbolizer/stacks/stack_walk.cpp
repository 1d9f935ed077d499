#include "symbolizer/stacks/stack_walk.hpp"

namespace jvmscope::symbolizer {

Ending StackWalk::run() {
  // Near the top a guess may have taken a stale return address for a frame.
  constexpr size_t doubtful_frames = 3;
  jvm_.passed_.clear();
  const Ending ending = from_top();
  if (ending == Ending::root) {
    for (size_t i = doubtful_frames; i < jvm_.passed_.size(); ++i)
      jvm_.passed_[i]->seen_running = std::max(jvm_.passed_[i]->seen_running, snapshot_.time);
  }
  return ending;
}

Ending StackWalk::from_top() {
  const Cursor anchor = resolve(snapshot_.anchor);
  const Cursor top = snapshot_.top;
  Attempt ending;
  if (jvm_.cache_.holds(top.pc)) {
    ending = attempt([&] { return from_interrupted(top, Use::interrupted); });
  } else if (top.pc && (detail_.native || !anchor.sp)) {
    ending = from_native(top, Use::interrupted);
  }
  if (!ending && anchor.sp) return from_complete(anchor);
  if (ending.value_or(Ending::broken) != Ending::broken) return *ending;
  if (furthest_.size() > stack_.frames.size()) stack_.frames = furthest_;
  return Ending::broken;
}

Ending StackWalk::from_native(Cursor at, Use use) {
  const Cursor anchor = resolve(snapshot_.anchor);
  const auto ending = leave_native(at, use, anchor.sp);
  if (anchor.sp) return from_complete(anchor);
  if (ending) return *ending;
  // Java code calls some functions without leaving an anchor.
  return attempt([&] { return from_interrupted(at, Use::returned_to); }).value_or(Ending::broken);
}

// Null unless it is an anchor of this stack. The pc is often left for whoever needs it to fetch.
Cursor StackWalk::resolve(Cursor anchor) const {
  if (!anchor.pc) anchor.pc = copy_.word(anchor.sp - word_size);
  return copy_.holds(anchor.sp) && jvm_.cache_.holds(anchor.pc) ? anchor : Cursor();
}

Ending StackWalk::out_of_frames(Address slot) const {
  constexpr int64_t largest_frame = 1 << 20;
  const int64_t beyond = slot + 2 * word_size - copy_.end();
  return snapshot_.cut && beyond > 0 && beyond < largest_frame ? Ending::cut : Ending::broken;
}

// Stops at Java code or at `limit`, and otherwise says how the stack ended.
std::optional<Ending> StackWalk::leave_native(Cursor& at, Use use, Address limit) {
  using Rule = NativeSite::Rule;
  for (size_t depth = 0; depth <= max_frames; ++depth) {
    if (jvm_.cache_.holds(at.pc) || (limit && at.sp >= limit)) return std::nullopt;
    const NativeSite* site = jvm_.native_.find(use == Use::interrupted ? at.pc : at.pc - 1, snapshot_.time);
    if (site == nullptr) return Ending::broken;
    if (detail_.native) stack_.frames.push_back(site->frame);
    if (site->rule == Rule::root) return Ending::root;

    Cursor caller;
    if (site->rule == Rule::signal) {
      caller = {copy_.word(at.sp + x86::signal_sp), copy_.word(at.sp + x86::signal_pc),
                copy_.word(at.sp + x86::signal_fp)};
    } else {
      caller = caller_at((site->rule == Rule::from_sp ? at.sp : at.fp) + site->offset);
      // After a `pop` the table may still name the slot.
      const Address slot = caller.sp + site->saved_fp.value_or(0);
      caller.fp = site->saved_fp && slot >= at.sp ? copy_.word(slot) : at.fp;
    }
    if (caller.sp <= at.sp || !caller.pc) return out_of_frames(caller.sp);
    use = site->rule == Rule::signal ? Use::interrupted : Use::returned_to;
    at = caller;
  }
  return Ending::cut;
}

Ending StackWalk::from_complete(Cursor at) {
  const CodeCache& cache = jvm_.cache_;
  bool after_java = false;
  for (Address last_sp; stack_.frames.size() <= max_frames;) {
    // A caller's sp is never lower, though that of an interpreted one can be the same as an adapter left it.
    if (!at.pc || at.sp < last_sp) return out_of_frames(at.sp);
    last_sp = at.sp;

    if (cache.in_interpreter(at.pc)) {
      if (at.fp <= at.sp || !copy_.holds(at.fp + word_size)) return out_of_frames(at.fp);
      if (!add_interpreted(copy_, at, {})) return Ending::broken;
      // The interpreter extends its caller's frame, so a compiled caller must be told where its own ended.
      const Address sender_sp = copy_.word(at.fp - x86::sender_sp_slot);
      at = caller_at(at.fp + 2 * word_size);
      if (!cache.in_interpreter(at.pc)) at.sp = sender_sp;
      after_java = true;
      continue;
    }
    if (at.pc == cache.call_stub_return()) {
      if (at.fp <= at.sp || !copy_.holds(at.fp)) return out_of_frames(at.fp);
      const Address wrapper = copy_.word(at.fp - x86::call_wrapper_slot);
      if (const auto ending = leave_entry(at, wrapper + jvm_.wrapper_anchor_)) return *ending;
      after_java = false;
      continue;
    }

    const CodeSite* site = find_return_site(copy_, at);
    if (site == nullptr) return Ending::broken;
    const Blob& blob = *site->blob;
    std::optional<Ending> ending;
    if (blob.upcall_anchor) {
      ending = leave_entry(at, at.sp + *blob.upcall_anchor);
    } else if (!blob.method && after_java && blob.frame_size == 0 && jvm_.continuations_.continuation != 0) {
      ending = leave_continuation(at);
    } else {
      add(*site, at);
      at = caller_at(blob.frame_size != 0 ? at.sp + blob.frame_size : at.fp + 2 * word_size);
      if (at.sp <= last_sp) return Ending::broken;
    }
    if (ending) return *ending;
    after_java = static_cast<bool>(blob.method);
  }
  return Ending::cut;
}

// Native code called Java here, and put the thread's anchor aside. If that was empty, no Java frame lies below.
std::optional<Ending> StackWalk::leave_entry(Cursor& at, Address anchor_slot) {
  if (anchor_slot < at.sp || !copy_.holds(anchor_slot + 2 * word_size)) return out_of_frames(anchor_slot + word_size);
  const Cursor saved{copy_.word(anchor_slot), copy_.word(anchor_slot + word_size),
                     copy_.word(anchor_slot + 2 * word_size)};
  if (!saved.sp) return Ending::root;
  const Cursor anchor = resolve(saved);
  if (anchor.sp <= at.sp) return out_of_frames(saved.sp);
  if (detail_.native) {
    Cursor native = caller_at(at.fp + 2 * word_size);
    leave_native(native, Use::returned_to, anchor.sp);
  }
  at = anchor;
  return std::nullopt;
}

// The oldest frame that a virtual thread has on the stack returns to a stub, which fetches the next from the heap.
std::optional<Ending> StackWalk::leave_continuation(Cursor& at) {
  constexpr uint64_t max_words = 320;  // 255 arguments, and the entry.
  if (snapshot_.chunks.empty() || used_chunks_) return Ending::broken;
  for (const StackCopy& chunk : snapshot_.chunks) {
    if (!add_chunk(chunk)) return stack_.frames.size() > max_frames ? Ending::cut : Ending::broken;
  }
  // The frame of Continuation.enterSpecial follows that frame's arguments, and holds no return address but its own.
  const FrameId entry =
      jvm_.frames_.intern({FrameKind::native_method, "jdk.internal.vm.Continuation.enterSpecial", "Continuation.java"});
  stack_.frames.push_back(entry);
  used_chunks_ = true;
  Attempt ending;
  for (uint64_t words = 4; words < max_words && !ending; ++words) {
    ending = try_caller(caller_at(at.sp + words * word_size));
  }
  used_chunks_ = false;
  return ending.value_or(Ending::broken);
}

// A chunk can move, so its interpreted frames hold distances in words where those on a stack hold addresses.
bool StackWalk::add_chunk(const StackCopy& chunk) {
  const auto relative = [&](Address base, Address slot) { return base + chunk.word(slot).value * word_size; };
  Address sp = chunk.start + 2 * word_size;
  Address frame_start = sp;
  while (stack_.frames.size() <= max_frames) {
    const Address link = sp - 2 * word_size;
    const Cursor at{frame_start, chunk.word(sp - word_size), relative(link, link)};
    if (jvm_.cache_.in_interpreter(at.pc)) {
      if (at.fp < sp || !add_interpreted(chunk, at, {})) return false;
      if (relative(at.fp, at.fp - jvm_.bytecode_slot_ + word_size) + word_size >= chunk.end()) return true;
      frame_start = relative(at.fp, at.fp - x86::sender_sp_slot);
      sp = at.fp + 2 * word_size;
    } else {
      const CodeSite* site = find_return_site(chunk, at);
      if (site == nullptr || site->blob->frame_size == 0 || frame_start + site->blob->frame_size <= sp) return false;
      add(*site, at);
      frame_start = sp = frame_start + site->blob->frame_size;
      if (sp + 2 * word_size >= chunk.end()) return true;
    }
  }
  return false;
}

bool StackWalk::add_interpreted(const StackCopy& copy, Cursor at, Address bytecode) {
  const Address saved = copy.word(at.fp - jvm_.bytecode_slot_);
  const auto frame = jvm_.methods_->interpreted(copy.word(at.fp - x86::method_slot), stack_.frames.size() <= 1,
                                                snapshot_.time, bytecode, saved);
  if (!frame) return false;
  if (detail_.activations) stack_.activations.push_back({stack_.frames.size(), at, {}, {}});
  stack_.frames.push_back(*frame);
  return true;
}

const CodeSite* StackWalk::find_return_site(const StackCopy& copy, Cursor at) {
  if (!jvm_.cache_.holds(at.pc)) return nullptr;
  const CodeSite* site = jvm_.sites_->find(at.pc, Use::returned_to, snapshot_.time);
  if (site == nullptr || !site->deoptimised) return site;
  const Address original = copy.word(at.sp + site->blob->original_pc_slot);
  const bool own = original >= site->blob->code && original < site->blob->end;
  return own ? jvm_.sites_->find(original, Use::returned_to, snapshot_.time) : site;
}

void StackWalk::add(const CodeSite& site, Cursor at) {
  if (!site.blob->method && !detail_.native) return;
  jvm_.passed_.push_back(site.blob.get());
  for (size_t i = 0; detail_.activations && i < site.monitors.size(); ++i) {
    if (site.monitors[i])
      stack_.activations.push_back({stack_.frames.size() + i, at, site.monitors[i], site.blob->objects});
  }
  for (const FrameId frame : site.frames) stack_.frames.push_back(frame);
}

}  // namespace jvmscope::symbolizer
