// The count of dirty cards, on tables that are planted here.
#include "userspace/capture/cards/dirty_cards.hpp"

#include <gtest/gtest.h>

#include <algorithm>

namespace jvmscope::capture {
namespace {

using symbolizer::Address;

/// A table of any size, in which every thousandth card is dirty.
class PlantedTable final : public symbolizer::Memory {
 public:
  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override {
    ++reads;
    for (std::byte& card : bytes) card = std::byte(address.value++ % 1000 == 0 ? 0 : 0xff);
    return {};
  }

  mutable int reads = 0;
};

TEST(DirtyCards, AreCountedToTheLastAndNoFurther) {
  const auto count = [](uint64_t end) {
    return count_dirty_cards(PlantedTable(), {{0}, {end}}, [] { return false; }).value();
  };
  EXPECT_EQ(count(320'000).all, 320);
  EXPECT_EQ(count(320'001).all, 321);
  EXPECT_EQ(count(320'000).at_stripe_edges, 20) << "those at the multiples of 16,000";
}

TEST(DirtyCards, OfATableLargerThanTheLimitAreNotEvenRead) {
  const auto reads_before_a_pause = [](uint64_t cards) {
    const PlantedTable table;
    EXPECT_FALSE(count_dirty_cards(table, {{0}, {cards}}, [&] { return table.reads == 3; }));
    return table.reads;
  };
  constexpr uint64_t limit = uint64_t{8} << 30;
  EXPECT_EQ(reads_before_a_pause(limit), 3);
  EXPECT_EQ(reads_before_a_pause(limit + 1), 0);
}

}  // namespace
}  // namespace jvmscope::capture
