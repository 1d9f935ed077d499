// The walker of objects, on heaps that are laid out here.
#include "symbolizer/census/object_walker.hpp"

#include "tests/support/property.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr Address bottom{0x10000};

enum Klass : uint32_t { point = 1, bytes, ints, mirror };

Result<NamedShape> shape_of(Address klass) {
  using enum Shape::Kind;
  if (klass.value == point) return NamedShape{"Point", {instance, Shape::Filler::never, 0, 24, 0}};
  if (klass.value == bytes) return NamedShape{"byte[]", {array, Shape::Filler::never, 0, 16, 12}};
  if (klass.value == ints) return NamedShape{"int[]", {array, Shape::Filler::maybe, 2, 16, 12}};
  if (klass.value == Klass::mirror) return NamedShape{"Class", {Shape::Kind::mirror, Shape::Filler::never, 0, 96, 12}};
  return fail("no such class");
}

class Heap : public Memory {
 public:
  Result<> read_bytes(Address address, std::span<std::byte> into) const override {
    const uint64_t offset = address.value - bottom.value;
    if (offset > words.size() * 4 || into.size() > words.size() * 4 - offset) return fail("outside the heap");
    std::memcpy(into.data(), std::as_bytes(std::span(words)).subspan(offset).data(), into.size());
    bytes_read += into.size();
    return {};
  }

  void add(Klass klass, uint32_t length = 0) {
    const std::array<uint32_t, 5> sizes{0, 24, 16 + length, 16 + 4 * length, 96 + 8 * length};
    const uint32_t size = (sizes.at(klass) + 7) / 8 * 8;
    words.insert(words.end(), {1, 0, klass, klass == Klass::mirror ? size / 8 : length});
    words.resize(words.size() + size / 4 - 4, 0xABABABAB);
    truth[shape_of({klass})->name] += size;
  }

  Address top() const { return bottom + words.size() * 4; }

  ObjectWalker walker() const {
    HeapFormat format;
    format.objects.klass_offset = 8;
    format.objects.klass_mask = UINT32_MAX;
    return {*this, format, shape_of};
  }

  std::vector<uint32_t> words;
  std::map<std::string, int64_t> truth;
  mutable uint64_t bytes_read = 0;
};

std::map<std::string, int64_t> found(const ObjectWalker& walker, int64_t ObjectTally::* figure = &ObjectTally::bytes) {
  std::map<std::string, int64_t> sums;
  walker.for_each_class(
      [&](ObjectWalker::ClassId id, const ObjectTally& tally) { sums[walker.name(id)] = tally.*figure; });
  return sums;
}

TEST(ObjectWalker, CountsEveryObjectWhereverItsWindowsEnd) {
  EXPECT_PROPERTY([](const std::vector<uint16_t>& objects) {
    Heap heap;
    for (const uint16_t number : objects) {
      for (int i = 0; i < number % 50; ++i) heap.add(point);
      heap.add(static_cast<Klass>(1 + number % 4), number % 7 == 0 ? number : number % 100);
    }
    ObjectWalker walker = heap.walker();
    for (int again = 0; again < 2; ++again) {
      RC_ASSERT(walker.walk({bottom, heap.top()}) == heap.top());
      RC_ASSERT(found(walker) == heap.truth);
    }
  });
}

TEST(ObjectWalker, AccountsForJustTheBytesItPassedInADamagedHeap) {
  EXPECT_PROPERTY([](const std::vector<std::pair<uint16_t, uint32_t>>& damage) {
    Heap heap;
    for (uint32_t i = 0; i < 400; ++i) heap.add(static_cast<Klass>(1 + i % 4), i % 9);
    for (const auto& [place, value] : damage)
      heap.words[place % heap.words.size()] = value % 2 == 0 ? value : value % 6;
    ObjectWalker walker = heap.walker();
    const Address reached = walker.walk({bottom, heap.top(), true, 0});
    int64_t total = walker.filler_bytes();
    for (const auto& [name, size] : found(walker)) total += size;
    RC_ASSERT(reached <= heap.top());
    RC_ASSERT(total == reached - bottom);
  });
}

TEST(ObjectWalker, StopsBeforeAnObjectThatCrossesTheEnd) {
  Heap heap;
  heap.add(point);
  heap.add(bytes, 100);
  EXPECT_EQ(heap.walker().walk({bottom, heap.top() - 8}), bottom + 24);
}

TEST(ObjectWalker, TakesOnlyTheLastIntArrayOfATlabForItsFiller) {
  Heap heap;
  for (const uint32_t length : {2, 200, 201, 300}) heap.add(ints, length);
  ObjectWalker walker = heap.walker();
  walker.walk({bottom, heap.top(), true});
  EXPECT_EQ(found(walker, &ObjectTally::count)["int[]"], 3);
  EXPECT_EQ(found(walker, &ObjectTally::doubtful_bytes)["int[]"], 0);
  EXPECT_EQ(walker.filler_bytes(), 16 + 300 * 4);

  walker.walk({bottom, heap.top(), false, 576});
  EXPECT_EQ(found(walker, &ObjectTally::count)["int[]"], 4);
  EXPECT_EQ(found(walker, &ObjectTally::doubtful_bytes)["int[]"], 32 + 500 * 4);
}

TEST(ObjectWalker, ReadsLittleOfLargeArrays) {
  Heap heap;
  for (int i = 0; i < 40; ++i) {
    heap.add(point);
    heap.add(bytes, 500'000);
  }
  EXPECT_EQ(heap.walker().walk({bottom, heap.top()}), heap.top());
  EXPECT_LT(heap.bytes_read, 40'000);
}

}  // namespace
}  // namespace jvmscope::symbolizer
