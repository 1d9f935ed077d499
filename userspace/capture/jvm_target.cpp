#include "userspace/capture/jvm_target.hpp"

#include <fcntl.h>

#include "userspace/base/text.hpp"
#include "userspace/capture/java_layout.hpp"

namespace jvmscope::capture {
namespace {

using records::MemoryPool;
using symbolizer::Tier;

void describe_flags(const symbolizer::Flags& flags, records::Jvm& jvm) {
  for (const auto& [name, value] : flags.all()) {
    records::Flag& flag = *jvm.add_flags();
    flag.set_name(valid_utf8(name));
    if (const auto* boolean = std::get_if<bool>(&value)) flag.set_boolean(*boolean);
    if (const auto* integer = std::get_if<int64_t>(&value)) flag.set_integer(*integer);
    if (const auto* natural = std::get_if<uint64_t>(&value)) flag.set_natural(*natural);
    if (const auto* real = std::get_if<double>(&value)) flag.set_real(*real);
  }
}

}  // namespace

Result<std::unique_ptr<JvmTarget>> JvmTarget::create(KernelSide& kernel, Pid pid) {
  const JvmIndex index = TRY(kernel.reserve_jvm());
  std::unique_ptr<JvmTarget> target(new JvmTarget(kernel, pid, index));
  TRY(kernel.adopt(pid, target->index_));
  return target;
}

void JvmTarget::expect(const std::filesystem::path& libjvm) {
  // If this fails, or the guess is wrong, `attach` catches up.
  if (const auto elf = Descriptor::open(libjvm, O_RDONLY).and_then(symbolizer::ElfFile::open)) attach_probes(*elf);
}

void JvmTarget::attach_probes(const symbolizer::ElfFile& libjvm) {
  struct stat status{};
  fstat(libjvm.file().get(), &status);
  const std::pair file(status.st_dev, status.st_ino);
  if (!kernel_.options().probes) return;
  symbolizer::ProbePoints points = symbolizer::find_probe_points(libjvm);
  if (std::exchange(probed_file_, file) == file && points.sites == points_.sites) return;

  probes_.reset();
  points_ = std::move(points);
  kernel_.jvm(index_).g1_phases_offset = points_.g1_phases_offset;
  kernel_.jvm(index_).g1_title_offset = points_.g1_title_offset;
  auto probes = Probes::attach(kernel_.skeleton(), pid_, libjvm, points_.sites);
  // The counters need no uprobes.
  if (probes) {
    probes_ = *std::move(probes);
  } else {
    points_ = {};
    probe_problem_ = probes.error().message;
  }
}

bool JvmTarget::was_replaced() const {
  return libjvm_ && std::atomic_ref(kernel_.jvm(index_).execs) != execs_before_libjvm_;
}

bool JvmTarget::attach() {
  if (hotspot_) return true;
  const auto attached = try_attach();
  attach_problem_ = attached ? "" : attached.error().message;
  return attached.has_value();
}

Result<> JvmTarget::try_attach() {
  if (!libjvm_) {
    execs_before_libjvm_ = std::atomic_ref(kernel_.jvm(index_).execs);
    const auto mapping = symbolizer::find_libjvm(TRY(symbolizer::read_mappings(pid_)));
    if (!mapping) return fail("it has not loaded libjvm.so");
    saw_libjvm_ = true;
    libjvm_.emplace(TRY(symbolizer::Libjvm::open(pid_, *mapping)));
    if (libjvm_->is_hotspot()) {
      attach_probes(libjvm_->elf());
      map_constants();
      pause_decoder_.emplace(*libjvm_, points_);
    }
  }
  if (!pause_decoder_) return fail("it is not HotSpot");
  hotspot_.emplace(TRY(symbolizer::Hotspot::attach(memory_, *libjvm_)));

  jvm_context& context = kernel_.jvm(index_);
  const bool sees_safepoints = points_.tier != Tier::counters;
  context.moves_only_at_safepoints = sees_safepoints && !hotspot_->objects().layout().moves_concurrently;
  context.layout = layout_for_kernel(*hotspot_);
  std::atomic_ref(context.layout.known).store(true);
  if (was_replaced()) std::atomic_ref(context.layout.known).store(false);
  sees_pauses_ = kernel_.options().probes && pause_decoder_->watch(*hotspot_, memory_, context) &&
                 (sees_safepoints || kernel_.watch_safepoint_counters());
  return {};
}

void JvmTarget::map_constants() const {
  constexpr uint64_t max_bytes = 8 << 20;  // HotSpot has about one megabyte.
  if (!libjvm_ || !probes_) return;
  const symbolizer::ElfFile::Symbol& constants = libjvm_->elf().constants();
  std::ignore = memory_.read_array<std::byte>(libjvm_->address_of(constants), constants.size, max_bytes);
}

std::optional<std::string_view> JvmTarget::unseen_safepoint() const {
  enum State : int32_t { not_synchronized, synchronizing, synchronized };
  const auto has_seen_none = [&] { return std::atomic_ref(kernel_.jvm(index_).epoch) == 0; };
  if (!hotspot_ || !probes_ || points_.tier == Tier::counters || !has_seen_none()) return std::nullopt;
  const auto address = libjvm_->address_of("_ZN20SafepointSynchronize6_stateE");
  const int32_t state = address ? memory_.read<int32_t>(*address).value_or(not_synchronized) : not_synchronized;
  // The probe comes before the change of state, so this second look rules out one that has just begun.
  if (state == not_synchronized || !has_seen_none()) return std::nullopt;
  return state == synchronizing
             ? "the JVM is still waiting for a thread to reach it: `jvmscope stacks` shows which is running"
             : "its operation is still going on: `jvmscope stacks --native` shows the VM thread";
}

void JvmTarget::describe(records::Jvm& jvm) const {
  if (points_.tier != Tier::counters)
    jvm.set_tier(points_.tier == Tier::usdt ? records::Jvm::USDT : records::Jvm::SYMBOLS);
  if (was_replaced()) {
    jvm.set_limitation("only what the kernel knows is shown, because the process now runs another program");
    return;
  }
  if (!hotspot_) {
    jvm.set_limitation(
        valid_utf8("only what the kernel knows is shown, because this JVM cannot be read: " + attach_problem_));
    return;
  }
  if (points_.tier == Tier::counters && sees_pauses_) {
    jvm.set_tier(records::Jvm::COUNTERS);
    jvm.set_limitation("pauses have no operation, heap sizes, phases or verdict: " + probe_problem_);
  } else if (points_.tier == Tier::counters && kernel_.options().probes) {
    jvm.set_limitation("pauses are not shown: the JVM keeps no performance counters, and " + probe_problem_);
  } else if (kernel_.options().probes && !points_.has(symbolizer::Moment::phase_begin)) {
    jvm.set_limitation("pauses have no phases: this libjvm.so has no symbols, and no debug file was found");
  }
  jvm.set_main(hotspot_->main());
  jvm.set_version(hotspot_->version());
  jvm.set_collector(std::string(name_of(hotspot_->collector())));
  describe_flags(hotspot_->flags(), jvm);
}

void JvmTarget::sample(records::ProcessSample& sample) const {
  if (!hotspot_) return;
  const auto add_pool = [&](MemoryPool::Kind kind, const symbolizer::Pool& pool) {
    const auto used = pool.used.read(memory_);
    const auto committed = pool.committed.read(memory_);
    // Metaspace is never empty: a counter that says so has not been set yet.
    if (!used || (kind == MemoryPool::METASPACE && *used == 0)) return;
    MemoryPool& record = *sample.add_pools();
    record.set_kind(kind);
    record.set_used_bytes(*used);
    if (committed >= used) record.set_committed_bytes(*committed);
  };
  const symbolizer::Heap& heap = hotspot_->heap();
  const symbolizer::NonHeap& non_heap = hotspot_->non_heap();
  add_pool(MemoryPool::HEAP, heap.whole);
  add_pool(MemoryPool::EDEN, heap.eden);
  add_pool(MemoryPool::SURVIVOR, heap.survivor);
  add_pool(MemoryPool::OLD, heap.old);
  add_pool(MemoryPool::METASPACE, non_heap.metaspace);
  add_pool(MemoryPool::CODE_CACHE, non_heap.code_cache);

  if (const auto bytes = hotspot_->flags().integer("MaxHeapSize")) sample.set_heap_max_bytes(*bytes);
  if (const auto count = non_heap.classes_loaded.read(memory_)) sample.set_classes_loaded(*count);
  if (const auto count = non_heap.classes_unloaded.read(memory_)) sample.set_classes_unloaded(*count);
}

std::optional<uint32_t> JvmTarget::still_epoch() const {
  const uint32_t epoch = *static_cast<const volatile __u32*>(&context().epoch);
  return context().moves_only_at_safepoints != 0 && epoch % 2 == 0 ? std::optional(epoch) : std::nullopt;
}

}  // namespace jvmscope::capture
