#include "symbolizer/stacks/thread_copy.hpp"

#include <cstdlib>

namespace jvmscope::symbolizer {
namespace {

constexpr uint64_t max_copy_bytes = 1 << 20;
constexpr uint64_t page_bytes = 4096;
constexpr uint64_t foreign_stack_bytes = 16 * page_bytes;
constexpr size_t max_chunks = 64;

}  // namespace

// "running", or the system call and its arguments, or -1, and then the sp and the pc.
std::optional<Cursor> read_resting_place(Pid pid, Tid tid) {
  const std::string text = read_file(fmt::format("/proc/{}/task/{}/syscall", number(pid), number(tid))).value_or("");
  const size_t pc = text.rfind(" 0x");
  const size_t sp = pc == std::string::npos || pc == 0 ? std::string::npos : text.rfind(" 0x", pc - 1);
  if (sp == std::string::npos) return std::nullopt;
  return Cursor{{std::strtoull(&text[sp], nullptr, 16)}, {std::strtoull(&text[pc], nullptr, 16)}, {}};
}

Result<Cursor> ThreadCopier::read_anchor(Address thread) const {
  return thread ? memory_.read<Cursor>(thread + jvm_.threads().layout().last_java_sp) : Cursor();
}

// The two cannot be read at one instant, and a thread that keeps calling native code changes both, so this looks twice.
bool ThreadCopier::has_no_java_frames(Address thread) const {
  const ThreadLayout& layout = jvm_.threads().layout();
  const auto has_anchor = [&] { return static_cast<bool>(read_anchor(thread).value_or(Cursor()).sp); };
  const auto is_outside_java = [&] {
    const auto state = memory_.read<int32_t>(thread + layout.state);
    return state == layout.blocked_state || state == layout.native_state;
  };
  return !has_anchor() && is_outside_java() && !has_anchor() && is_outside_java() && !has_anchor();
}

Result<Snapshot> ThreadCopier::copy(Address thread, Cursor top, Clock::time_point time) {
  const Cursor anchor = TRY(read_anchor(thread));
  if (!top.sp && !anchor.sp) return fail("the thread is in Java code, or has never been");
  const Address start = top.sp ? top.sp : anchor.sp - word_size;
  uint64_t size = foreign_stack_bytes;
  if (thread) {
    size = TRY(memory_.read<Address>(thread + stack_base_)) - start;
  } else {
    for (size -= start.value % page_bytes; size > page_bytes && !memory_.read<char>(start + size - 1);)
      size -= page_bytes;
  }
  stack_.resize(std::min(size, max_copy_bytes));
  TRY(memory_.read_bytes(start, stack_));

  Snapshot snapshot{.time = time, .top = top, .stack = {start, stack_}, .cut = size > max_copy_bytes};
  complete(thread, snapshot);
  if (snapshot.anchor.sp != anchor.sp) return fail("the thread moved while its stack was copied");
  return snapshot;
}

void ThreadCopier::complete(Address thread, Snapshot& snapshot) {
  chunk_bytes_.clear();
  chunks_.clear();
  // Without the chunks, a stack that needs them is marked as broken.
  if (thread && continuations_.continuation != 0 && copy_chunks(thread)) snapshot.chunks = chunks_;
  snapshot.anchor = read_anchor(thread).value_or(Cursor());
}

Result<> ThreadCopier::copy_chunks(Address thread) {
  const Objects& objects = jvm_.objects();
  const ContinuationLayout& layout = continuations_;
  const Address continuation = TRY(objects.reference(TRY(jvm_.threads().object(thread)) + layout.continuation));
  Address chunk = continuation ? TRY(objects.reference(continuation + layout.tail)) : Address();
  for (size_t i = 0; chunk && i < max_chunks; ++i, chunk = TRY(objects.reference(chunk + layout.parent))) {
    const uint64_t sp = TRY(memory_.read<uint32_t>(chunk + layout.sp));
    uint64_t bottom = TRY(memory_.read<uint32_t>(chunk + layout.bottom));
    if (layout.bottom_from_end) bottom = TRY(memory_.read<uint32_t>(chunk + layout.size)) - bottom;
    if (sp >= bottom) continue;
    const Address start = chunk + layout.stack + (sp - 2) * word_size;
    chunk_bytes_.push_back(TRY(memory_.read_array<std::byte>(start, (bottom - sp + 2) * word_size, max_copy_bytes)));
    chunks_.push_back({start, chunk_bytes_.back()});
  }
  return {};
}

}  // namespace jvmscope::symbolizer
