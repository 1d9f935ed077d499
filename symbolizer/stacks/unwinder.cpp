#include "symbolizer/stacks/unwinder.hpp"

#include "symbolizer/stacks/stack_walk.hpp"

namespace jvmscope::symbolizer {
namespace {

Result<ContinuationLayout> find_continuations(const Memory& memory, const Hotspot& jvm) {
  const Classes& classes = jvm.classes();
  ContinuationLayout layout{};
  layout.continuation = TRY(TRY(classes.fields(TRY(classes.well_known("Thread")))).offset("cont"));
  layout.tail = TRY(TRY(classes.fields(TRY(classes.preloaded("jdk/internal/vm/Continuation")))).offset("tail"));
  const Address chunk = TRY(classes.preloaded("jdk/internal/vm/StackChunk"));
  const JavaFields fields = TRY(classes.fields(chunk));
  layout.parent = TRY(fields.offset("parent"));
  layout.size = TRY(fields.offset("size"));
  layout.sp = TRY(fields.offset("sp"));
  layout.bottom_from_end = !fields.find("bottom");
  layout.bottom = TRY(fields.offset(layout.bottom_from_end ? "argsize" : "bottom"));
  // The frames follow the fields. The lowest bit of the size is a flag.
  layout.stack = TRY(memory.read<uint32_t>(chunk + TRY(jvm.structs().offset({"Klass::_layout_helper"})))) & ~1U;
  return layout;
}

}  // namespace

Result<std::unique_ptr<Unwinder>> Unwinder::create(Pid pid, const Memory& memory, const Libjvm& libjvm,
                                                   const Hotspot& jvm) {
  const VmStructs& structs = jvm.structs();
  CodeCache cache = TRY(CodeCache::create(memory, libjvm, structs));
  std::unique_ptr<Unwinder> made(new Unwinder(pid, memory, libjvm, jvm, std::move(cache)));
  made->methods_.emplace(TRY(Methods::create(memory, jvm, made->reclamation_, made->frames_)));
  made->sites_.emplace(memory, made->cache_, *made->methods_, made->reclamation_, made->frames_,
                       jvm.flags().is_on("DebugNonSafepoints"));
  made->continuations_ = find_continuations(memory, jvm).value_or(ContinuationLayout{});
  // The release that split the code cache also gave interpreted frames a slot for the class.
  made->bytecode_slot_ = (structs.has("CodeCache::_heaps") ? 8 : 7) * word_size;
  made->wrapper_anchor_ = TRY(structs.offset({"JavaCallWrapper::_anchor"}));
  return made;
}

FrameTable Unwinder::forget() {
  sites_->clear();
  methods_->clear();
  native_.clear();
  return std::exchange(frames_, {});
}

void Unwinder::unwind(const Snapshot& snapshot, Detail detail, Stack& stack) {
  if (sites_->bytes() > max_cache_bytes / 2) sites_->clear();
  if (methods_->bytes() > max_cache_bytes / 2) methods_->clear();
  stack.frames.clear();
  stack.activations.clear();
  stack.ending = StackWalk(*this, snapshot, detail, stack).run();
  if (stack.frames.size() > max_frames) {
    stack.frames.resize(max_frames);
    stack.ending = Ending::cut;
  }
  if (stack.ending == Ending::root) return;
  stack.frames.push_back(frames_.intern({FrameKind::marker, stack.ending == Ending::cut ? "[cut]" : "[broken]"}));
}

}  // namespace jvmscope::symbolizer
