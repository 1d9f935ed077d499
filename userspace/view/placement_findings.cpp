#include "userspace/analysis/placement.hpp"
#include "userspace/records/flags.hpp"
#include "userspace/records/release.hpp"
#include "userspace/view/phrases.hpp"
#include "userspace/view/placement_tables.hpp"

namespace jvmscope::view {
namespace {

using analysis::HeapPlacement;
using records::integer_flag;

// Below these the TLB covers enough of them in small pages for the gain to be slight.
constexpr double large_heap_bytes = 1 << 30;
constexpr double large_table_bytes = 8 << 20;

std::string bytes_text(double bytes) {
  return format_cell(rounded_bytes(bytes));
}

// A JVM whose threads are bound to the node of its heap is as well off as it can be.
std::optional<Finding> heap_on_one_node(const HeapPlacement& spaces, const records::Placement& placement,
                                        const records::Jvm& jvm) {
  if (spaces.heap.layout() != analysis::NodeLayout::one_node) return std::nullopt;
  const records::NumaNode& home = placement.nodes(static_cast<int>(spaces.heap.main_node()));
  if (home.allowed_cpus() >= placement.allowed_cpus()) return std::nullopt;

  double all_ns = 0;
  double away_ns = 0;
  for (const records::NumaNode& node : placement.nodes()) {
    const double ns = static_cast<double>(node.java().cpu_ns()) + static_cast<double>(node.gc().cpu_ns());
    all_ns += ns;
    away_ns += &node == &home ? 0 : ns;
  }
  const std::string ran =
      all_ns > 0 ? fmt::format(", and {} of its CPU time was spent there", percent_text(away_ns / all_ns)) : "";
  // G1 has known about nodes since JDK 14.
  const bool knows_nodes =
      jvm.collector() == "Parallel" || jvm.collector() == "ZGC" || (jvm.collector() == "G1" && release_of(jvm) >= 14);
  const bool may_switch_on = knows_nodes && integer_flag(jvm, "UseNUMA") != 1;
  return Finding{
      "heap_on_one_node",
      fmt::format("The heap lies on node {} of {}, but its threads may run on others", home.id(),
                  count_text(placement.nodes_size(), "node")),
      fmt::format("{} of its {} in memory are on that node. {} of the JVM's {} CPUs are elsewhere{}.",
                  percent_text(spaces.heap.bytes_by_node[spaces.heap.main_node()] / *spaces.heap.resident_bytes),
                  bytes_text(*spaces.heap.resident_bytes), placement.allowed_cpus() - home.allowed_cpus(),
                  placement.allowed_cpus(), ran),
      fmt::format("{}pread it evenly with `numactl --interleave=all`. If the JVM fits one node, bind its threads too: "
                  "`numactl --cpunodebind={} --membind={}`.",
                  may_switch_on
                      ? "Have each thread allocate on its own node with -XX:+UseNUMA and no memory binding, or s"
                      : "S",
                  home.id(), home.id())};
}

std::string huge_page_advice(const records::Placement& placement, const records::Jvm& jvm) {
  const std::string& mode = placement.huge_page_mode();
  const std::string reserved = "reserve huge pages (vm.nr_hugepages) and use -XX:+UseLargePages";
  if (mode.empty()) return "This kernel has no transparent huge pages, so " + reserved + ".";
  if (jvm.collector() == "ZGC")
    return "ZGC's heap is shared memory: set /sys/kernel/mm/transparent_hugepage/shmem_enabled to advise and use "
           "-XX:+UseTransparentHugePages, or " +
           reserved + ".";
  if (mode == "never")
    return "Set /sys/kernel/mm/transparent_hugepage/enabled to madvise and use -XX:+UseTransparentHugePages, or " +
           reserved + ".";
  if (mode == "always" || integer_flag(jvm, "UseTransparentHugePages") == 1)
    return "The kernel was asked for them, and had none free when the memory was first touched. Touch it at start-up "
           "with "
           "-XX:+AlwaysPreTouch and -Xms equal to -Xmx, or " +
           reserved + ".";
  return "Use -XX:+UseTransparentHugePages, with -XX:+AlwaysPreTouch so that they are not faulted in during pauses. "
         "`jvmscope membench` shows what they are worth on this machine.";
}

std::optional<Finding> missing_huge_pages(const HeapPlacement& spaces, const records::Placement& placement,
                                          const records::Jvm& jvm) {
  const auto lacks = [](const analysis::SpacePlacement& space, double from_bytes) {
    return space.resident_bytes >= from_bytes && space.huge_share().value_or(1) < 0.5;
  };
  const bool in_heap = lacks(spaces.heap, large_heap_bytes);
  const bool in_table = spaces.card_table && lacks(*spaces.card_table, large_table_bytes);
  if (!in_heap && !in_table) return std::nullopt;
  const analysis::SpacePlacement& space = in_heap ? spaces.heap : *spaces.card_table;
  return Finding{
      "missing_huge_pages",
      in_heap && in_table ? "The heap and the card table are in small pages"
                          : fmt::format("The {} is in small pages", space.name),
      fmt::format(
          "{} of the {}'s {} in memory are in huge pages. With small ones, most accesses far apart also miss the TLB.",
          percent_text(*space.huge_share()), space.name, bytes_text(*space.resident_bytes)),
      huge_page_advice(placement, jvm)};
}

std::optional<Finding> too_many_gc_threads(const HeapPlacement&, const records::Placement& placement,
                                           const records::Jvm& jvm) {
  const int64_t threads = integer_flag(jvm, "ParallelGCThreads").value_or(0);
  const int32_t cpus = analysis::usable_cpus(placement);
  if (jvm.collector() == "Serial" || jvm.collector() == "Epsilon" || cpus <= 0 || threads <= cpus) return std::nullopt;
  return Finding{
      "too_many_gc_threads", fmt::format("There are {} GC threads for {}", threads, count_text(cpus, "usable CPU")),
      cpus < placement.allowed_cpus() ? fmt::format("The JVM's cgroup has a quota of {:.3g} CPUs. The workers use it "
                                                    "up early, and are throttled in the pause.",
                                                    placement.quota_cpus())
                                      : "The JVM may run on no more CPUs than that. The workers take turns, and a "
                                        "pause waits for the last of them.",
      fmt::format("Set -XX:ParallelGCThreads={}, or give the JVM more CPUs.", cpus)};
}

}  // namespace

std::vector<Finding> placement_findings(const records::Placement& placement, const records::Process& process) {
  const HeapPlacement spaces = analysis::heap_placement_of(placement);
  std::vector<Finding> findings;
  for (const auto check : {heap_on_one_node, missing_huge_pages, too_many_gc_threads}) {
    if (auto finding = check(spaces, placement, process.jvm())) findings.push_back(*std::move(finding));
  }
  return findings;
}

}  // namespace jvmscope::view
