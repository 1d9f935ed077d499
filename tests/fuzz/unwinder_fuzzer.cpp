// The input picks a thread of a real JVM and the registers of a sample. The rest is lies about its stack, and about the
// code and the methods that unwinding reads.
#include <deque>

#include "symbolizer/stacks/thread_copy.hpp"
#include "tests/support/frozen_jvm.hpp"

using namespace jvmscope::symbolizer;
using namespace jvmscope::tests;

namespace {

/// Each register is one of the words on the stack, or the address of one, and a little off.
struct Choice {
  uint8_t jvm = 0;
  uint8_t thread = 0;
  uint8_t flags = 0;
  int8_t pc_offset = 0;
  uint16_t sp = 0;
  uint16_t pc = 0;
  uint16_t fp = 0;
  std::array<uint16_t, 3> registers{};
};

class Subject {
 public:
  Subject(const Jdk& jdk, const Arguments& flags)
      : jvm_(jdk, flags),
        hotspot_(Hotspot::attach(jvm_, jvm_.libjvm()).value()),
        unwinder_(Unwinder::create(jvm_.process().pid(), jvm_, jvm_.libjvm(), hotspot_).value()),
        locks_(Locks::create(jvm_, hotspot_).value()),
        copier_(jvm_, hotspot_, *unwinder_, locks_),
        threads_(hotspot_.threads().list().value()) {
    std::erase_if(threads_, [&](Address thread) { return !copier_.copy(thread, {}, Clock::now()); });
    jvm_.forget_reads();
    for (size_t i = 0; i < threads_.size(); ++i) unwind({.thread = static_cast<uint8_t>(i)});
    jvm_.stop_learning();
  }

  FrozenJvm& jvm() { return jvm_; }

  void unwind(const Choice& choice) {
    const auto has = [&](int bit) { return (choice.flags >> bit & 1) != 0; };
    unwinder_->forget();
    auto snapshot = copier_.copy(threads_[choice.thread % threads_.size()], {}, Clock::now());
    if (!snapshot) return;
    const StackCopy stack = snapshot->stack;
    const auto slot = [&](uint16_t index) { return stack.start + index % (stack.bytes.size() / 8 + 1) * 8; };
    const auto word = [&](uint16_t index) { return stack.word(slot(index)); };
    if (has(0)) snapshot->top = {slot(choice.sp), word(choice.pc) + choice.pc_offset, slot(choice.fp)};
    snapshot->registers = {word(choice.registers[0]), word(choice.registers[1]), word(choice.registers[2])};
    if (has(1)) snapshot->anchor = {};
    snapshot->cut = has(2);
    const StackCopy chunk{slot(choice.fp), stack.bytes.subspan(slot(choice.fp) - stack.start)};
    if (has(3)) snapshot->chunks = {&chunk, 1};

    Stack frames;
    unwinder_->unwind(*snapshot, {.native = !has(4), .activations = true}, frames);
    if (frames.frames.size() > max_frames + 1) std::abort();
    for (const Activation& frame : frames.activations) locks_.held(frame, stack, *unwinder_);
  }

 private:
  FrozenJvm jvm_;
  Hotspot hotspot_;
  std::unique_ptr<Unwinder> unwinder_;
  Locks locks_;
  ThreadCopier copier_;
  std::vector<Address> threads_;
};

std::deque<Subject> start_subjects() {
  std::deque<Subject> subjects;
  for (const auto& [jdk, flags] : varied_jvms()) {
    if (jdk.installed()) subjects.emplace_back(jdk, flags);
  }
  return subjects;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static std::deque<Subject> subjects = start_subjects();
  Choice choice;
  if (size < sizeof choice) return -1;
  std::memcpy(static_cast<void*>(&choice), data, sizeof choice);
  Subject& subject = subjects[choice.jvm % subjects.size()];
  subject.jvm().lie(std::span(data, size).subspan(sizeof choice));
  subject.unwind(choice);
  return 0;
}
