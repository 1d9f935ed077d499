// The reader of heap dumps, on dumps that are laid out here object by object.
#include "userspace/import/heap_dump.hpp"

#include <gmock/gmock.h>

#include "tests/support/hprof_bytes.hpp"
#include "tests/support/property.hpp"
#include "userspace/import/hprof/histogram.hpp"

namespace jvmscope::import {
namespace {

using namespace tests::hprof;
using records::Census;
using testing::HasSubstr;

struct Layout {
  uint64_t header;
  uint64_t reference;
  uint64_t array_header;
  uint64_t alignment;
};

constexpr std::array layouts{Layout{12, 4, 16, 8}, Layout{12, 8, 16, 8},  Layout{16, 8, 24, 8},
                             Layout{8, 4, 12, 8},  Layout{12, 4, 16, 16}, Layout{16, 8, 20, 8}};

/// Writes objects as a JVM would that had them end to end, and adds up their true sizes.
class Dump {
 public:
  static constexpr uint64_t node_class = 0x1000;
  static constexpr uint64_t nodes_class = 0x2000;

  explicit Dump(const Layout& layout) : layout_(layout) {
    head_ = file_header() + named_class(node_class, "a/Node") + named_class(nodes_class, "[La/Node;");
    // Three references and an int.
    heap_ = big(0x20, 1) + big(node_class, 8) + std::string(4 + 6 * 8 + 4 + 2 + 2, '\0') + big(4, 2);
    for (const int type : {2, 2, 2, 10}) heap_ += big(0, 8) + big(type, 1);
  }

  void node(uint64_t link = 0) {
    heap_ += big(0x21, 1) + place("a.Node", layout_.header + 3 * layout_.reference + 4) + big(node_class, 8) +
             big(28, 4) + big(0, 4) + big(link, 8) + std::string(16, '\0');
  }

  void nodes(uint32_t length) {
    heap_ += big(0x22, 1) + place("a.Node[]", array_size(length, layout_.reference)) + big(length, 4) +
             big(nodes_class, 8) + std::string(size_t{length} * 8, '\0');
  }

  void bytes(uint32_t length) { primitives("byte[]", 8, 1, length); }
  void ints(uint32_t length) { primitives("int[]", 10, 4, length); }

  uint64_t next_address() const { return address_; }
  const std::string& head() const { return head_; }
  std::string text() const { return head_ + heap(heap_); }

  std::map<std::string, int64_t> true_bytes;

 private:
  uint64_t array_size(uint64_t length, uint64_t element) const {
    return (layout_.array_header + element - 1) / element * element + length * element;
  }

  void primitives(const char* name, int type, uint64_t element, uint32_t length) {
    heap_ += big(0x23, 1) + place(name, array_size(length, element)) + big(length, 4) + big(type, 1) +
             std::string(length * element, '\0');
  }

  std::string place(const std::string& name, uint64_t size) {
    size = (size + layout_.alignment - 1) / layout_.alignment * layout_.alignment;
    true_bytes[name] += static_cast<int64_t>(size);
    return big(std::exchange(address_, address_ + size), 8) + big(0, 4);
  }

  Layout layout_;
  std::string head_;
  std::string heap_;
  uint64_t address_ = 0x7'0000'0000;
};

Dump varied_dump(const Layout& layout) {
  Dump dump(layout);
  for (uint32_t length = 0; length < 9; ++length) {
    dump.node();
    dump.nodes(length);
    dump.bytes(length);
  }
  return dump;
}

std::map<std::string, int64_t> bytes_by_class(const Census& census) {
  std::map<std::string, int64_t> bytes;
  for (const Census::Class& entry : census.classes()) bytes[entry.name()] += entry.bytes();
  bytes.erase("java.lang.Class");
  return bytes;
}

TEST(HeapDump, GivesTheTrueSizesInEveryLayout) {
  EXPECT_PROPERTY([](const std::vector<uint16_t>& objects) {
    Dump dump = varied_dump(*rc::gen::elementOf(layouts));
    for (const uint16_t number : objects) {
      if (number % 3 == 0) dump.node();
      if (number % 3 == 1) dump.nodes(number / 100);
      if (number % 3 == 2) dump.bytes(number);
    }
    const Census census = read_heap_dump(dump.text()).value();
    RC_ASSERT(census.cut_off().empty());
    RC_ASSERT(census.doubt().empty());
    RC_ASSERT(bytes_by_class(census) == dump.true_bytes);
  });
}

TEST(HeapDump, StaysExactWithMoreLengthsThanItKeeps) {
  Dump dump = varied_dump(layouts[3]);
  for (uint32_t length = 0; length < LengthCounts::max_long_lengths + 1000; ++length) dump.bytes(length);
  EXPECT_EQ(bytes_by_class(read_heap_dump(dump.text()).value()), dump.true_bytes);
}

TEST(HeapDump, SaysSoWhereverItIsCutOff) {
  const Dump dump = varied_dump(layouts[0]);
  const std::string text = dump.text();
  constexpr size_t header_size = 31;
  for (size_t size = 0; size < text.size(); ++size) {
    const auto census = read_heap_dump(text.substr(0, size));
    ASSERT_EQ(census.has_value(), size >= header_size) << size;
    if (census) {
      ASSERT_THAT(census->cut_off(), HasSubstr("cut off")) << size;
    }
  }
  EXPECT_EQ(bytes_by_class(read_heap_dump(text.substr(0, text.size() - 9)).value()), dump.true_bytes);
}

TEST(HeapDump, NeverCountsMoreThanADamagedDumpCouldHold) {
  EXPECT_PROPERTY([](const std::vector<std::pair<uint16_t, char>>& damage) {
    std::string text = varied_dump(layouts[0]).text();
    for (const auto& [place, value] : damage) text[31 + place % (text.size() - 31)] = value;
    int64_t objects = 0;
    for (const auto census = read_heap_dump(text, Fillers::drop); const Census::Class& entry : census.value().classes())
      objects += entry.count();
    RC_ASSERT(objects <= std::ssize(text) / 18);
  });
}

TEST(HeapDump, RefusesAnEntryThatIsLongerThanItsRecord) {
  const std::string array = big(0x23, 1) + big(8, 8) + big(0, 4) + big(UINT32_MAX, 4) + big(11, 1);
  const Census census = read_heap_dump(Dump(layouts[0]).head() + heap(array)).value();
  EXPECT_THAT(census.cut_off(), HasSubstr("runs past the end of its record"));
  EXPECT_EQ(census.classes_size(), 0);
}

TEST(HeapDump, DropsOnlyTheOddIntArraysThatNothingRefersTo) {
  Dump dump = varied_dump(layouts[0]);
  for (int i = 0; i < 200; ++i) dump.ints(500);
  const uint64_t table = dump.next_address();
  dump.ints(9000);
  dump.node(table);
  const int64_t real = dump.true_bytes["int[]"];
  dump.ints(7000);

  EXPECT_EQ(bytes_by_class(read_heap_dump(dump.text(), Fillers::keep).value()), dump.true_bytes);
  const Census census = read_heap_dump(dump.text(), Fillers::drop).value();
  EXPECT_EQ(bytes_by_class(census)["int[]"], real);
  EXPECT_EQ(census.filler_bytes(), 16 + 7000 * 4);
}

TEST(HeapDump, SkipsArraysPastFourGibibytesWithoutReadingThem) {
  constexpr uint64_t length = 400'000'000;
  constexpr uint64_t segments = 3;
  const std::string head = big(0x1C, 1) + big(0, 4) + big(18 + length * 8, 4) + big(0x23, 1) + big(8, 8) + big(0, 4) +
                           big(length, 4) + big(7, 1);
  const uint64_t stride = head.size() + length * 8;
  uint64_t bytes_read = 0;
  hprof::Input in([&](uint64_t offset, std::span<char> into) -> Result<size_t> {
    const std::string part = offset >= segments * stride
                                 ? record(0x2C, "").substr(std::min<uint64_t>(offset - segments * stride, 9))
                             : offset % stride < head.size() ? head.substr(offset % stride)
                                                             : std::string(1, '\0');
    bytes_read += part.size();
    return part.copy(into.data(), into.size());
  });
  hprof::Histogram histogram(8);
  EXPECT_EQ((hprof::Parser<uint64_t, hprof::Histogram>(in, histogram).run()), "");
  EXPECT_EQ(bytes_by_class(histogram.census(false))["double[]"], segments * (16 + length * 8));
  EXPECT_LT(bytes_read, 1000);
}

}  // namespace
}  // namespace jvmscope::import
