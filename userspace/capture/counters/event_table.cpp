#include "userspace/capture/counters/event_table.hpp"

#include <cpuid.h>
#include <fmt/format.h>
#include <perfmon/pfmlib.h>

#include <algorithm>

#include "bpf/abi/counters.h"
#include "userspace/base/text.hpp"
#include "userspace/capture/sampling/perf_events.hpp"

namespace jvmscope::capture {
namespace {

// libpfm4 does not combine the unit masks of Intel's SW_PREFETCH_ACCESS, so those are raw codes.
constexpr CpuEvents intel(std::string_view pmu, std::string_view hardware_prefetches,
                          std::string_view software_prefetches) {
  return {pmu,
          {"UNHALTED_CORE_CYCLES", "INSTRUCTION_RETIRED", "LONGEST_LAT_CACHE:MISS", "DTLB_LOAD_MISSES:WALK_COMPLETED",
           "MEM_LOAD_L3_MISS_RETIRED:LOCAL_DRAM", "MEM_LOAD_L3_MISS_RETIRED:REMOTE_DRAM", "L1D:REPLACEMENT",
           hardware_prefetches, software_prefetches}};
}

// A Zen core cannot count misses of its L3, so the demand fills from DRAM stand in for them.
constexpr CpuEvents zen(std::string_view pmu, std::string_view from_dram, std::string_view local,
                        std::string_view remote, std::string_view all_fills, std::string_view hardware_prefetches) {
  return {
      pmu,
      {"CYCLES_NOT_IN_HALT", "RETIRED_INSTRUCTIONS", from_dram,
       "L1_DTLB_MISS:TLB_RELOAD_4K_L2_MISS:TLB_RELOAD_COALESCED_PAGE_MISS:TLB_RELOAD_2M_L2_MISS:TLB_RELOAD_1G_L2_MISS",
       local, remote, all_fills, hardware_prefetches, "PREFETCH_INSTRUCTIONS_DISPATCHED:ANY"}};
}

constexpr CpuEvents neoverse(std::string_view pmu) {
  return {pmu, {"CPU_CYCLES", "INST_RETIRED", "LL_CACHE_MISS_RD", "DTLB_WALK", "", "", "L1D_CACHE_REFILL", "", ""}};
}

// The kernel maps these to each CPU. Its `cache-misses` is not among them, since on Zen that means the L2.
constexpr CpuEvents generic{
    "",
    {"perf::PERF_COUNT_HW_CPU_CYCLES", "perf::PERF_COUNT_HW_INSTRUCTIONS", "perf::PERF_COUNT_HW_CACHE_LL:READ:MISS",
     "perf::PERF_COUNT_HW_CACHE_DTLB:READ:MISS", "", "", "perf::PERF_COUNT_HW_CACHE_L1D:READ:MISS",
     "perf::PERF_COUNT_HW_CACHE_L1D:PREFETCH:ACCESS", ""}};

// Zen 5, and the models of Zen 4 that libpfm4 4.13 does not know, keep Zen 4's codes for fills from DRAM.
constexpr CpuEvents newer_zen{"",
                              {generic.events[0], generic.events[1], "perf_raw::r4843", generic.events[3],
                               "perf_raw::r843", "perf_raw::r4043", generic.events[6], generic.events[7], ""}};

constexpr std::array table{
    intel("skx", "L2_RQSTS:ALL_PF", "perf_raw::rf32"),
    intel("clx", "L2_RQSTS:ALL_PF", "perf_raw::rf32"),
    intel("icx", "OCR:HWPF_L2_ANY_RESPONSE", "perf_raw::rf32"),
    intel("spr", "OCR:HWPF_L2_ANY_RESPONSE", "perf_raw::rf40"),
    zen("amd64_fam17h_zen2", "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_DRAM",
        "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_LCL_DRAM", "DATA_CACHE_REFILLS_FROM_SYSTEM:LS_MABRESP_RMT_DRAM",
        "DATA_CACHE_REFILLS_FROM_SYSTEM:MABRESP_LCL_L2:LS_MABRESP_LCL_CACHE:LS_MABRESP_LCL_DRAM:LS_MABRESP_RMT_CACHE:"
        "LS_MABRESP_RMT_DRAM",
        "HARDWARE_PREFETCH_DATA_CACHE_FILLS:MABRESP_LCL_L2:LS_MABRESP_LCL_CACHE:LS_MABRESP_LCL_DRAM:"
        "LS_MABRESP_RMT_CACHE:LS_MABRESP_RMT_DRAM"),
    zen("amd64_fam19h_zen3", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL:MEM_IO_RMT",
        "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_LCL", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:MEM_IO_RMT",
        "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LCL_L2:INT_CACHE:EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT",
        "HARDWARE_PREFETCH_DATA_CACHE_FILLS:LCL_L2:INT_CACHE:EXT_CACHE_LCL:MEM_IO_LCL:EXT_CACHE_RMT:MEM_IO_RMT"),
    zen("amd64_fam19h_zen4", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR:DRAM_IO_FAR",
        "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_NEAR", "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:DRAM_IO_FAR",
        "DEMAND_DATA_CACHE_FILLS_FROM_SYSTEM:LCL_L2:LOCAL_CCX:NEAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:FAR_CACHE_NEAR_FAR:"
        "DRAM_IO_FAR:ALT_MEM_NEAR_FAR",
        "HARDWARE_PREFETCH_DATA_CACHE_FILLS:LCL_L2:LOCAL_CCX:NEAR_CACHE_NEAR_FAR:DRAM_IO_NEAR:FAR_CACHE_NEAR_FAR:"
        "DRAM_IO_FAR:ALT_MEM_NEAR_FAR"),
    neoverse("arm_n1"),
    neoverse("arm_v1"),
    newer_zen,
    generic,
};

bool is_newer_zen() {
  unsigned signature = 0;
  unsigned unused = 0;
  __get_cpuid(1, &signature, &unused, &unused, &unused);
  const unsigned family = (signature >> 8 & 0xf) + (signature >> 20 & 0xff);
  return __builtin_cpu_is("amd") && (family == 0x19 || family == 0x1a);
}

records::Counter counter_for(std::string_view name, const std::string& event) {
  records::Counter counter;
  counter.set_name(valid_utf8(name));
  counter.set_event(valid_utf8(event));
  if (event.empty()) counter.set_problem("jvmscope knows no such event of this CPU");
  return counter;
}

}  // namespace

std::string CpuEvents::event(size_t measure) const {
  const std::string_view name = events.at(measure);
  return name.empty() || name.find("::") != std::string_view::npos ? std::string(name)
                                                                   : fmt::format("{}::{}", pmu, name);
}

std::span<const CpuEvents> event_table() {
  return table;
}

const CpuEvents& events_of_this_cpu() {
  for (int id = 0; id < PFM_PMU_MAX && pfm_initialize() == PFM_SUCCESS; ++id) {
    pfm_pmu_info_t pmu{};
    pmu.size = sizeof pmu;
    if (pfm_get_pmu_info(static_cast<pfm_pmu_t>(id), &pmu) != PFM_SUCCESS || pmu.is_present == 0) continue;
    if (const auto* row = std::ranges::find(table, pmu.name, &CpuEvents::pmu); row != table.end()) return *row;
  }
  return is_newer_zen() ? newer_zen : generic;
}

Result<std::vector<records::Counter>> choose_counters(const std::vector<std::string>& items, const CpuEvents& cpu) {
  std::vector<records::Counter> counters;
  const auto add = [&](const records::Counter& counter) {
    const auto same = std::ranges::find(counters, counter.name(), &records::Counter::name);
    (same != counters.end() ? *same : counters.emplace_back()) = counter;
  };
  for (const std::string& item : items) {
    const size_t measure = std::ranges::find(measures, item) - measures.begin();
    if (item == "default" || item == "all") {
      for (size_t i = 0; i < (item == "all" ? measures.size() : default_measures); ++i)
        add(counter_for(measures.at(i), cpu.event(i)));
    } else if (measure < measures.size()) {
      add(counter_for(item, cpu.event(measure)));
    } else {
      // An event's own modifiers, as in "EVENT:c=1", come after a colon.
      const size_t split = item.find_first_of("=:");
      const bool named = split != std::string::npos && split > 0 && item[split] == '=';
      const std::string event = named ? item.substr(split + 1) : item;
      if (!named_event(event, 0)) {
        return fail_usage(
            "there is no counter \"{}\": choose default, all, {}, or an event that libpfm4 knows on this CPU", event,
            fmt::join(measures, ", "));
      }
      add(counter_for(named ? item.substr(0, split) : item, event));
    }
  }
  if (counters.size() > MAX_COUNTERS) return fail_usage("at most {} counters can be kept at once", int{MAX_COUNTERS});
  return counters;
}

}  // namespace jvmscope::capture
