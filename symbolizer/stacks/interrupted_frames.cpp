// The part of a walk that finds the caller of a frame which may be half built, or have pushed more than it says.
#include "symbolizer/stacks/stack_walk.hpp"

namespace jvmscope::symbolizer {
namespace {

using x86::FrameShape;

// How far past its expected place a return address is looked for.
constexpr uint64_t compiled_slack = 16 * word_size;
constexpr uint64_t stub_slack = 64 * word_size;
constexpr uint64_t interpreter_slack = 512 * word_size;

}  // namespace

bool StackWalk::can_be_returned_to(Address pc) {
  if (!jvm_.cache_.holds(pc)) return false;
  if (jvm_.cache_.in_interpreter(pc) || pc == jvm_.cache_.call_stub_return()) return true;
  const CodeSite* site = jvm_.sites_->find(pc, Use::returned_to, snapshot_.time);
  // No call precedes the stub that a virtual thread returns to.
  return site != nullptr && (site->can_be_returned_to || (!site->blob->method && !snapshot_.chunks.empty()));
}

StackWalk::Attempt StackWalk::try_caller(Cursor caller, bool complete) {
  if (!can_be_returned_to(caller.pc)) return std::nullopt;
  return attempt([&] { return complete ? from_complete(caller) : from_interrupted(caller, Use::returned_to); });
}

StackWalk::Attempt StackWalk::from_interrupted(Cursor at, Use use) {
  if (jvm_.cache_.in_interpreter(at.pc)) return use == Use::interrupted ? from_interpreter(at) : from_complete(at);
  if (at.pc == jvm_.cache_.call_stub_return()) return from_complete(at);
  const CodeSite* site =
      use == Use::interrupted ? jvm_.sites_->find(at.pc, use, snapshot_.time) : find_return_site(copy_, at);
  if (site == nullptr) return std::nullopt;
  add(*site, at);
  return site->blob->method ? from_compiled(*site, at) : from_stub(*site, at, use);
}

StackWalk::Attempt StackWalk::from_compiled(const CodeSite& site, Cursor at) {
  const Address end = at.sp + site.blob->frame_size;
  const Cursor whole = caller_at(end);
  const Cursor link = caller_at(at.sp + 2 * word_size);
  const Cursor bare{at.sp + word_size, copy_.word(at.sp), at.fp};
  const Cursor expected = site.shape == FrameShape::whole      ? whole
                          : site.shape == FrameShape::unlinked ? Cursor{whole.sp, whole.pc, at.fp}
                          : site.shape == FrameShape::link     ? link
                                                               : bare;
  if (const Attempt ending = try_caller(expected)) return ending;
  // Slow paths push registers, and some lie after the code that removes the frame.
  for (uint64_t pushed = word_size; pushed <= compiled_slack; pushed += word_size) {
    if (const Attempt ending = try_caller(caller_at(end + pushed))) return ending;
  }
  for (const Cursor& caller : {bare, link, whole, caller_at(at.fp + 2 * word_size)}) {
    if (const Attempt ending = caller != expected ? try_caller(caller) : Attempt()) return ending;
  }
  return std::nullopt;
}

StackWalk::Attempt StackWalk::from_stub(const CodeSite& site, Cursor at, Use use) {
  const InterpreterRegisters& registers = snapshot_.registers;
  const Address on_top = copy_.word(at.sp);
  // An adapter between compiled and interpreted code moves the return address, and notes the caller's sp.
  if (site.blob->name.find("adapters") != std::string::npos && copy_.holds(registers.bytecode)) {
    for (const Address pc : {on_top, registers.result}) {
      if (const Attempt ending = try_caller({registers.bytecode, pc, at.fp})) return ending;
    }
  }
  const bool near = at.fp >= at.sp && at.fp < at.sp + 16 * stub_slack;
  // A stub that has made a call has built its frame. The unused words of that frame may hold return addresses from long
  // ago, so nothing in it is taken for one.
  const bool built = use == Use::returned_to;
  const std::array callers{
      built ? Cursor() : Cursor{at.sp + word_size, on_top, at.fp},
      site.blob->frame_size != 0 ? caller_at(at.sp + site.blob->frame_size) : Cursor(),
      !built && copy_.word(at.sp) == at.fp ? caller_at(at.sp + 2 * word_size) : Cursor(),
      near ? caller_at(at.fp + 2 * word_size) : Cursor(),
      // The barrier at a method's entry pushes a word before it builds its frame.
      near ? Cursor{at.fp + 3 * word_size, copy_.word(at.fp + 2 * word_size), copy_.word(at.fp)} : Cursor()};
  for (const Cursor& caller : callers) {
    if (const Attempt ending = try_caller(caller, false)) return ending;
  }
  // The JVM calls a few stubs itself.
  for (const Cursor& caller : {callers[0], callers[3]}) {
    if (!caller.pc || jvm_.cache_.holds(caller.pc)) continue;
    if (const Attempt ending = attempt([&] { return from_native(caller, Use::returned_to); })) return ending;
  }
  for (Address slot = at.sp + word_size; !built && slot < at.sp + stub_slack; slot = slot + word_size) {
    if (const Attempt ending = try_caller({slot + word_size, copy_.word(slot), at.fp}, false)) return ending;
  }
  return std::nullopt;
}

// From the call until the frame is built, the register for the bytecode holds the caller's sp. The return address is
// taken off the stack to make room for the locals, and put back.
StackWalk::Attempt StackWalk::from_method_entry(Cursor at) {
  const InterpreterRegisters& registers = snapshot_.registers;
  if (const auto frame = jvm_.methods_->interpreted(registers.method, true, snapshot_.time, {}, {})) {
    stack_.frames.push_back(*frame);
  }
  const Address sp = registers.bytecode;
  const bool linked = at.fp >= at.sp && at.fp < sp;
  const Cursor link = caller_at((linked ? at.fp : at.sp) + 2 * word_size);
  for (const Cursor& caller : {linked ? Cursor() : Cursor{sp, copy_.word(at.sp), at.fp}, Cursor{sp, link.pc, link.fp},
                               Cursor{sp, registers.result, at.fp}}) {
    if (const Attempt ending = try_caller(caller)) return ending;
  }
  return std::nullopt;
}

StackWalk::Attempt StackWalk::from_interpreter(Cursor at) {
  const InterpreterRegisters& registers = snapshot_.registers;
  if (copy_.holds(registers.bytecode)) {
    if (const Attempt ending = attempt([&] { return from_method_entry(at); })) return ending;
  }
  // On its way out the interpreter has the caller's sp in the register for the method.
  if (copy_.holds(registers.method) && registers.method < at.fp) {
    for (const Address pc : {registers.bytecode, copy_.word(at.sp)}) {
      if (const Attempt ending = try_caller({registers.method, pc, at.fp})) return ending;
    }
  }

  const auto from_frame = [&](Address fp) -> Attempt {
    const bool has_method = fp - x86::method_slot >= at.sp;
    if (has_method && !add_interpreted(copy_, {at.sp, at.pc, fp}, registers.bytecode)) return std::nullopt;
    Cursor caller = caller_at(fp + 2 * word_size);
    if (!jvm_.cache_.in_interpreter(caller.pc)) caller.sp = copy_.word(fp - x86::sender_sp_slot);
    return try_caller(caller);
  };
  if (at.fp) {
    if (const Attempt ending = attempt([&] { return from_frame(at.fp); })) return ending;
    if (copy_.holds(registers.method)) {
      for (const Address pc : {registers.bytecode, copy_.word(at.sp)}) {
        if (const Attempt ending = try_caller({registers.method, pc, at.fp})) return ending;
      }
    }
    return std::nullopt;
  }
  // Of a thread that is stopped the kernel tells only the pc and the sp.
  for (Address fp = at.sp + jvm_.bytecode_slot_; fp < at.sp + interpreter_slack; fp = fp + word_size) {
    if (copy_.word(fp - x86::sender_sp_slot) <= fp || !can_be_returned_to(copy_.word(fp + word_size))) continue;
    if (const Attempt ending = attempt([&] { return from_frame(fp); })) return ending;
  }
  return std::nullopt;
}

}  // namespace jvmscope::symbolizer
