// The loops that `membench` times, and the sampling of pages.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include "tests/support/property.hpp"
#include "userspace/host/memory/measurements.hpp"
#include "userspace/host/memory/sweep_limit.hpp"
#include "userspace/host/page_sample.hpp"

namespace jvmscope::host {
namespace {

TEST(Sweeps, AllCountTheSameCardsAtAnyLengthAndAlignment) {
  EXPECT_PROPERTY([] {
    std::vector<uint8_t> table(*rc::gen::resize(100, rc::gen::inRange<size_t>(64, 20'000)),
                               *rc::gen::element(clean_card, clean_card, uint8_t{0}));
    for (const auto& [place, value] : *rc::gen::arbitrary<std::vector<std::pair<uint16_t, uint8_t>>>())
      table[place % table.size()] = value;
    const Memory cards = Memory(table).subspan(*rc::gen::inRange(0, 64));
    const uint64_t dirty = cards.size() - std::ranges::count(cards, clean_card);
    RC_ASSERT(sweep_by_byte(cards) == dirty);
    RC_ASSERT(sweep_by_word(cards) == dirty);
    for (const VectorLoops& loops : vector_loops()) {
      RC_ASSERT(loops.sweep(cards) == dirty);
      RC_ASSERT(loops.read(cards) == read_by_word(cards));
    }
  });
}

TEST(Latency, EachOrderVisitsEveryLineBeforeItRepeats) {
  for (const Access access : {Access::sequential, Access::strided, Access::random}) {
    for (const size_t bytes : {512, 4096, 12288}) {
      std::vector<uint8_t> memory(bytes);
      link_lines(memory, access);
      std::set<const void*> visited;
      const void* line = memory.data();
      while (visited.insert(line).second) line = *static_cast<const void* const*>(line);
      EXPECT_EQ(visited.size(), bytes / cache_line_bytes);
      EXPECT_EQ(line, memory.data());
    }
  }
}

TEST(Bandwidth, EachOrderReadsAsManyLinesAsItIsCreditedWith) {
  const std::vector<uint8_t> ones(12288, 1);
  EXPECT_EQ(read_strided(ones), ones.size() / cache_line_bytes);
  EXPECT_EQ(read_randomly(ones), ones.size() / cache_line_bytes);
}

TEST(SweepLimit, IsNotMeasuredDuringAPause) {
  const Topology& topology = Topology::of_host().value();
  const std::vector<int> cpus = topology.cpus_of(Pid{getpid()});
  EXPECT_FALSE(measure_sweep_limit(topology, 1 << 20, Pages::usual, cpus, [] { return 1; }));
  EXPECT_GT(measure_sweep_limit(topology, 1 << 20, Pages::usual, cpus, [] { return 2; }).value(), 0);
}

TEST(PageSample, PagesAreDistinctAndWithinTheRanges) {
  EXPECT_PROPERTY([](const std::vector<uint8_t>& lengths, uint8_t count) {
    std::vector<AddressRange> ranges;
    uint64_t total = 0;
    for (const uint8_t length : lengths) {
      const uint64_t start = (ranges.size() + 1) << 24;
      ranges.push_back({{start}, {start + length * small_page_bytes}});
      total += length;
    }
    const std::vector<uint64_t> pages = choose_pages(ranges, count);
    RC_ASSERT(std::set(pages.begin(), pages.end()).size() == std::min<uint64_t>(count, total));
    for (const uint64_t page : pages) RC_ASSERT(clip(ranges, {{page}, {page + small_page_bytes}}).size() == 1U);
  });
}

TEST(PageSample, FindsWhatIsInMemoryAndTouchesNothing) {
  const Buffer buffer = Buffer::create(Topology::of_host().value(), 16 << 20, Pages::small).value();
  madvise(buffer.bytes().data(), 12 << 20, MADV_DONTNEED);
  const symbolizer::Address start{reinterpret_cast<uint64_t>(buffer.bytes().data())};
  const std::array ranges{AddressRange{start, start + buffer.bytes().size()}};
  for (int look = 0; look < 2; ++look) {
    const PageSample sample = sample_pages(Pid{getpid()}, ranges).value();
    int resident = 0;
    for (const auto& [node, pages] : sample.by_node) resident += pages;
    EXPECT_EQ(4 * resident, sample.sampled);
    EXPECT_EQ(sample.huge_share.value_or(0), 0);
  }
}

TEST(PageSample, OnlyWhatIsCommittedCounts) {
  const auto ranges = parse_writable_ranges(
      "1000-3000 rw-p 00000000 00:00 0\n3000-9000 ---p 00000000 00:00 0\nnonsense\n9000-a000 rw-s 0 00:01 5 /x y\n");
  const auto parts = clip(ranges, {{0x2000}, {0xf000}});
  ASSERT_EQ(parts.size(), 2);
  EXPECT_EQ(parts[0].size() + parts[1].size(), 0x2000);
}

}  // namespace
}  // namespace jvmscope::host
