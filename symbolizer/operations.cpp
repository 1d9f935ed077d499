#include "symbolizer/operations.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>

namespace jvmscope::symbolizer {
namespace {

using Scope = CollectorPause::Scope;

struct NamedPause {
  const char* operations;
  CollectorPause pause;
};

constexpr CollectorPause young{Scope::young, "Young"};
constexpr CollectorPause full{Scope::full, "Full"};
constexpr CollectorPause cycle_step{Scope::cycle_step, "Cycle"};
constexpr CollectorPause remark{Scope::cycle_step, "Remark"};
constexpr CollectorPause cleanup{Scope::cycle_step, "Cleanup"};

// A USDT probe spells Shenandoah's out: "Shenandoah Init Marking" for ShenandoahInitMark.
constexpr std::array named_pauses{
    NamedPause{"G1PauseRemark", remark},
    NamedPause{"G1PauseCleanup", cleanup},
    NamedPause{"CMS_Initial_Mark", {Scope::cycle_step, "Initial Mark"}},
    NamedPause{"CMS_Final_Remark", remark},
    NamedPause{"[XZ]MarkStart*", {Scope::cycle_step, "Mark Start"}},
    NamedPause{"[XZ]MarkEnd*", {Scope::cycle_step, "Mark End"}},
    NamedPause{"[XZ]RelocateStart*", {Scope::cycle_step, "Relocate Start"}},
    NamedPause{"ZOperation", cycle_step},
    NamedPause{"Shenandoah*Init*Mark*", {Scope::cycle_step, "Init Mark"}},
    NamedPause{"Shenandoah*Final*Mark*", {Scope::cycle_step, "Final Mark"}},
    NamedPause{"Shenandoah*Final*Roots", {Scope::cycle_step, "Final Roots"}},
    NamedPause{"Shenandoah*Init*Update*", {Scope::cycle_step, "Init Update Refs"}},
    NamedPause{"Shenandoah*Final*Update*", {Scope::cycle_step, "Final Update Refs"}},
    NamedPause{"Shenandoah*Degenerated*", {Scope::full, "Degenerated GC"}},
    NamedPause{"Shenandoah*Full*", full},
};

bool matches(const char* pattern, std::string_view operation) {
  return fnmatch(pattern, std::string(operation).c_str(), FNM_EXTMATCH) == 0;
}

std::optional<CollectorPause> pause_by_name(std::string_view operation, const CollectionCounts& counts) {
  // One operation used to serve both of G1's concurrent-cycle pauses. Only the cleanup counts as a collection.
  if (matches("@(CGC_Operation|G1Concurrent)", operation)) return counts.any.value_or(false) ? cleanup : remark;
  for (const NamedPause& named : named_pauses) {
    if (matches(named.operations, operation)) return named.pause;
  }
  return std::nullopt;
}

/// "_ZTV13VM_ThreadDump" is the vtable of VM_ThreadDump. Empty for any other kind of symbol.
std::string_view class_of_vtable(std::string_view symbol) {
  if (!symbol.starts_with("_ZTV")) return {};
  size_t length = 0;
  const char* name = std::from_chars(symbol.begin() + 4, symbol.end(), length).ptr;
  return std::string_view(name, symbol.end()).substr(0, length);
}

}  // namespace

OperationNames::OperationNames(const Libjvm& libjvm) {
  for (const ElfFile::Symbol& symbol : libjvm.elf().symbols()) {
    std::string_view name = class_of_vtable(symbol.name);
    if (name.starts_with("VM_")) {
      name.remove_prefix(3);
    } else if (!name.ends_with("VMOperation")) {
      continue;
    }
    // An object points past the first two words of its vtable.
    names_.emplace(libjvm.address_of(symbol) + 2 * word_size, name);
  }
}

std::string_view OperationNames::find(Address vtable_pointer) const {
  const auto found = names_.find(vtable_pointer);
  return found == names_.end() ? std::string_view() : found->second;
}

std::optional<CollectorPause> classify_pause(std::span<const std::string_view> operations,
                                             const CollectionCounts& counts) {
  const auto by = [](std::string_view operation, CollectorPause pause) {
    pause.operation = operation;
    return pause;
  };
  for (const std::string_view operation : operations) {
    if (const auto named = pause_by_name(operation, counts)) return by(operation, *named);
  }

  const auto request = std::ranges::find_if(
      operations, [](std::string_view operation) { return matches("*@(Collect|ParallelGC)*", operation); });
  // Without probes no operation is known, and the counts are all there is.
  const bool collected = counts.any.value_or(request != operations.end());
  if (operations.empty() && !counts.young && !counts.full && (counts.timed || collected)) return cycle_step;
  if (!collected) return std::nullopt;
  const std::string_view operation = request != operations.end() ? *request
                                     : operations.empty()        ? ""
                                                                 : operations.front();
  if (counts.full) return by(operation, full);
  if (counts.young) return by(operation, young);
  // Under -XX:-UsePerfData only the request is known.
  return by(operation, matches("*@(CollectFull|SystemGC)", operation) ? full : CollectorPause{Scope::unknown, "GC"});
}

}  // namespace jvmscope::symbolizer
