// The verdicts, costs and advice of `cards`, and the findings on placement, from records made for each.
#include <gmock/gmock.h>

#include "tests/support/property.hpp"
#include "userspace/analysis/placement.hpp"
#include "userspace/view/card_findings.hpp"
#include "userspace/view/placement_tables.hpp"

namespace jvmscope::analysis {
namespace {

using records::CardScan;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr int64_t ms = 1'000'000;
constexpr int64_t table_bytes = 16'000'000;

/// Its workers start together, and the rest of the pause takes a millisecond.
records::Record young_pause(CardScan::Method method, const std::vector<int64_t>& worker_ns,
                            std::optional<int64_t> dirty_cards, double counted_at = 0.9) {
  records::Record record;
  records::Pause& pause = *record.mutable_pause();
  pause.mutable_collection()->set_scope(records::Collection::YOUNG);
  pause.mutable_collection()->set_gc_ns(std::ranges::max(worker_ns) + ms);
  CardScan& scan = *pause.mutable_card_scan();
  scan.set_method(method);
  scan.set_table_bytes(table_bytes);
  if (dirty_cards) scan.set_dirty_cards(*dirty_cards);
  if (dirty_cards) scan.set_counted_at(counted_at);
  for (const int64_t ns : worker_ns) {
    records::ScanTask& task = *scan.add_tasks();
    task.set_total_ns(ns);
    task.set_running_ns(ns);
  }
  return record;
}

/// On a machine that sweeps the table in a millisecond.
CardSummary summarise(const std::vector<records::Record>& pauses, int cpus = 4) {
  CardStatistics statistics;
  for (const records::Record& pause : pauses) statistics.add(pause);
  records::Record limit;
  limit.mutable_sweep_limit()->set_table_bytes(table_bytes);
  limit.mutable_sweep_limit()->set_threads(cpus);
  limit.mutable_sweep_limit()->set_bytes_per_s(1000 * table_bytes);
  statistics.add(limit);
  return statistics.summary();
}

records::Process jvm_with(const std::string& collector, const std::map<std::string, int64_t>& flags = {}) {
  records::Process process;
  process.mutable_jvm()->set_collector(collector);
  for (const auto& [name, value] : flags) {
    records::Flag& flag = *process.mutable_jvm()->add_flags();
    flag.set_name(name);
    flag.set_integer(value);
  }
  return process;
}

TEST(CardVerdict, NearTheLimitIsBandwidthBound) {
  const CardSummary summary = summarise({young_pause(CardScan::WORDS, {3 * ms / 2}, 0)});
  EXPECT_EQ(summary.verdict, CardVerdict::bandwidth_bound);
  EXPECT_EQ(summary.pause_at_limit(), 2 * ms);
  EXPECT_THAT(view::card_findings(summary, jvm_with("Serial", {{"GCCardSizeInBytes", 512}})).at(0).advice,
              HasSubstr("GCCardSizeInBytes=1024"));
  EXPECT_THAT(view::card_findings(summary, jvm_with("Serial")).at(0).advice, Not(HasSubstr("GCCardSizeInBytes")));
}

TEST(CardVerdict, FarFromTheLimitIsCodeBoundAndGrowsWithTheOldSpace) {
  const CardSummary summary = summarise({young_pause(CardScan::WORDS_IN_CHUNKS, {20 * ms, 20 * ms}, 0)});
  EXPECT_EQ(summary.verdict, CardVerdict::code_bound);
  EXPECT_EQ(summary.pause_at(2), 41 * ms);
  EXPECT_EQ(summary.pause_at(4), 81 * ms);
  EXPECT_THAT(view::card_findings(summary, jvm_with("CMS")).at(0).advice,
              AllOf(HasSubstr("ParGCCardsPerStrideChunk=32768"), Not(HasSubstr("17.0.12"))));
  EXPECT_THAT(view::card_findings(summary, jvm_with("CMS", {{"ParGCCardsPerStrideChunk", 32768}})).at(0).advice,
              Not(HasSubstr("StrideChunk")));
}

TEST(CardVerdict, OneSlowWorkerIsImbalanced) {
  EXPECT_EQ(summarise({young_pause(CardScan::BYTES, {30 * ms, 2 * ms, 2 * ms, 2 * ms}, 0)}).verdict,
            CardVerdict::imbalanced);
  EXPECT_EQ(summarise({young_pause(CardScan::BYTES, {30 * ms, 20 * ms, 20 * ms, 20 * ms}, 0)}).verdict,
            CardVerdict::code_bound);
}

TEST(CardVerdict, WaitingForACpuIsNotBlamedOnTheCode) {
  records::Record pause = young_pause(CardScan::WORDS, {30 * ms}, 0);
  pause.mutable_pause()->mutable_card_scan()->mutable_tasks(0)->set_running_ns(ms);
  const CardSummary summary = summarise({pause});
  EXPECT_EQ(summary.verdict, CardVerdict::bandwidth_bound);
  EXPECT_EQ(view::card_findings(summary, jvm_with("Serial")).back().id, "card_scan_starved");
}

TEST(CardVerdict, ASmallPartOfALongPauseIsNotSignificant) {
  records::Record pause = young_pause(CardScan::BYTES, {10 * ms}, 0);
  pause.mutable_pause()->mutable_collection()->set_gc_ns(100 * ms);
  EXPECT_EQ(summarise({pause}).verdict, CardVerdict::not_significant);
}

TEST(CardVerdict, WithoutACountThereIsNoneAndNoSplit) {
  const CardSummary summary = summarise({young_pause(CardScan::BYTES, {10 * ms}, std::nullopt)});
  EXPECT_FALSE(summary.verdict || summary.typical.costs || summary.pause_at(2));
  // That the table was clean just after the collection before says nothing.
  EXPECT_FALSE(summarise({young_pause(CardScan::BYTES, {10 * ms}, 0, 0.01)}).verdict);
}

TEST(CardCosts, CleanPausesOfTheSameJvmGiveTheSweepOfDirtyOnes) {
  std::vector pauses(3, young_pause(CardScan::BYTES, {4 * ms}, 10));
  pauses.resize(10, young_pause(CardScan::BYTES, {50 * ms}, 20'000));
  const CardSummary summary = summarise(pauses);
  EXPECT_EQ(summary.typical.costs->basis, ScanCosts::Basis::compared);
  EXPECT_NEAR(summary.typical.costs->sweep_ns, 4 * ms, 0.05 * ms);
  EXPECT_EQ(summary.verdict, CardVerdict::dirty_cards);
}

TEST(CardCosts, EarlyCountsGiveWayToLateOnes) {
  std::vector pauses(8, young_pause(CardScan::BYTES, {50 * ms}, 5, 0.3));
  pauses.push_back(young_pause(CardScan::BYTES, {50 * ms}, 900'000));
  const CardSummary summary = summarise(pauses);
  EXPECT_EQ(summary.typical.count->dirty, 900'000);
  EXPECT_EQ(summary.typical.costs->basis, ScanCosts::Basis::modelled);
}

TEST(CardCosts, TheScanIsTheTimeInWhichAnyWorkerScans) {
  EXPECT_PROPERTY([](const std::vector<std::pair<uint8_t, uint8_t>>& tasks) {
    CardScan scan;
    std::set<int> covered;
    for (const auto& [start, length] : tasks) {
      scan.add_tasks()->set_start_ns(start);
      scan.mutable_tasks()->rbegin()->set_total_ns(length);
      for (int ns = start; ns < start + length; ++ns) covered.insert(ns);
    }
    RC_ASSERT(time_scanning(scan) == std::ssize(covered));
  });
}

/// A heap of 4 GiB on a host with two nodes of four CPUs.
records::Placement placed(const std::array<int, 2>& pages_by_node, int alternating,
                          const std::array<int, 2>& allowed = {4, 4}) {
  records::Placement placement;
  placement.set_allowed_cpus(allowed[0] + allowed[1]);
  placement.set_huge_page_mode("madvise");
  records::PlacedSpace& heap = *placement.add_spaces();
  heap.set_name("heap");
  heap.set_committed_bytes(int64_t{4} << 30);
  heap.set_sampled_pages(100);
  heap.set_alternating_pages(alternating);
  heap.set_huge_share(1);
  for (int node = 0; node < 2; ++node) {
    placement.add_nodes()->set_id(node);
    placement.mutable_nodes(node)->set_allowed_cpus(allowed.at(node));
    heap.add_pages_by_node(pages_by_node.at(node));
  }
  return placement;
}

TEST(Placement, HalvesAreNotInterleaving) {
  EXPECT_EQ(heap_placement_of(placed({50, 50}, 99)).heap.layout(), NodeLayout::interleaved);
  EXPECT_EQ(heap_placement_of(placed({50, 50}, 3)).heap.layout(), NodeLayout::spread);
  EXPECT_EQ(heap_placement_of(placed({0, 0}, 0)).heap.layout(), std::nullopt);
}

TEST(Placement, AHeapOnOneNodeIsAFindingUnlessItsThreadsAreThereToo) {
  EXPECT_THAT(view::placement_findings(placed({2, 98}, 0), jvm_with("Parallel")).at(0).advice,
              AllOf(HasSubstr("UseNUMA"), HasSubstr("--membind=1")));
  EXPECT_THAT(view::placement_findings(placed({2, 98}, 0), jvm_with("Serial")).at(0).advice, Not(HasSubstr("UseNUMA")));
  EXPECT_TRUE(view::placement_findings(placed({2, 98}, 0, {0, 4}), jvm_with("Parallel")).empty());
}

TEST(Placement, SmallPagesAndAQuotaBelowTheGcThreadsAreFindings) {
  records::Placement placement = placed({50, 50}, 99);
  placement.mutable_spaces(0)->set_huge_share(0.1);
  placement.set_quota_cpus(1.5);
  const auto findings = view::placement_findings(placement, jvm_with("G1", {{"ParallelGCThreads", 8}}));
  ASSERT_EQ(findings.size(), 2);
  EXPECT_THAT(findings[0].advice, HasSubstr("-XX:+UseTransparentHugePages"));
  EXPECT_THAT(findings[1].advice, HasSubstr("-XX:ParallelGCThreads=2"));

  placement.mutable_spaces(0)->clear_huge_share();
  EXPECT_TRUE(view::placement_findings(placement, jvm_with("G1")).empty());
}

}  // namespace
}  // namespace jvmscope::analysis
