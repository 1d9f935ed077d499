#include "symbolizer/perf_counters.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr int32_t max_counters = 10'000;  // There are about 250.

}  // namespace

Result<PerfCounters> PerfCounters::read(const Memory& memory, const VmStructs& structs) {
  PerfCounters counters;
  const Address prologue = TRY(memory.read<Address>(TRY(structs.address({"PerfMemory::_prologue"}))));
  if (!prologue) return counters;

  const auto member = [&](Address object, std::string_view name) -> Result<uint32_t> {
    return memory.read<uint32_t>(object + TRY(structs.offset({name})));
  };
  const uint32_t count = TRY(member(prologue, "PerfDataPrologue::num_entries"));
  if (count > max_counters) return fail("the JVM claims to have {} performance counters", count);

  Address entry = prologue + TRY(member(prologue, "PerfDataPrologue::entry_offset"));
  for (uint32_t i = 0; i < count; ++i) {
    std::string name = TRY(memory.read_string(entry + TRY(member(entry, "PerfDataEntry::name_offset"))));
    counters.values_.emplace(std::move(name), entry + TRY(member(entry, "PerfDataEntry::data_offset")));
    entry = entry + TRY(member(entry, "PerfDataEntry::entry_length"));
  }
  return counters;
}

Address PerfCounters::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? Address() : found->second;
}

}  // namespace jvmscope::symbolizer
