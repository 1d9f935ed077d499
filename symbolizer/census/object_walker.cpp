#include "symbolizer/census/object_walker.hpp"

#include <algorithm>
#include <bit>

namespace jvmscope::symbolizer {
namespace {

// A window is walked while it is still in the cache. After a large array the next is likely, so little is read.
constexpr uint64_t largest_window = 256 << 10;
constexpr uint64_t smallest_window = 512;
constexpr uint64_t large_array = 8 << 10;

constexpr uint64_t header_bytes = 24;  // Enough for any object's class and length.
constexpr uint64_t forwarded = 0b11;

// The stub with which JDK 8's first compiler refills a TLAB gives its filler the identity hash 2.
constexpr uint64_t stub_filler_mark = 0x201;

template <class T>
T load(const std::byte* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof value);
  return value;
}

// A young collection overwrites a compact header with the address of the copy. A full one leaves the class in place,
// in bits that no address has.
bool is_forwarded(uint64_t mark) {
  return (mark & (~uint64_t{0} << 47 | forwarded)) == forwarded;
}

bool is_sane(const Shape& shape) {
  if (shape.fixed_bytes < word_size || shape.element_shift > 3) return false;
  return shape.kind == Shape::Kind::array ? shape.size_field <= header_bytes - sizeof(uint32_t)
                                          : shape.size_field < shape.fixed_bytes;
}

}  // namespace

ObjectWalker::ObjectWalker(const Memory& memory, const HeapFormat& format, ReadShape read_shape)
    : memory_(memory),
      layout_(format.objects),
      alignment_(std::bit_floor(std::clamp(format.alignment, 8U, 256U))),
      read_shape_(std::move(read_shape)),
      window_(largest_window + header_bytes) {
  layout_.klass_offset = std::min<uint32_t>(layout_.klass_offset, word_size);
  layout_.klass_position %= 64;
  layout_.klass_shift %= 64;
  layout_.klass_mask &= UINT64_MAX >> 1;  // So that no key is that of an empty entry.
}

Address ObjectWalker::walk(const Stretch& stretch) {
  for (const ClassId id : touched_) {
    ObjectTally& tally = tallies_[id];
    tally.count = tally.bytes = tally.doubtful_bytes = 0;
    tally.lengths.clear();
  }
  touched_.clear();
  filler_bytes_ = 0;

  Address next = stretch.start;
  for (uint64_t window = stretch.single ? smallest_window : large_array; next < stretch.end;) {
    const uint64_t left = stretch.end.value - next.value;
    const uint64_t size = std::min(window, left);
    if (!memory_.read_bytes(next, std::span(window_).first(size))) break;
    std::fill_n(&window_[size], header_bytes, std::byte{});
    const uint64_t headers_end = stretch.single ? 1 : size == left ? size : size - header_bytes;
    const uint64_t walked = walk_window(stretch, next, headers_end);
    next = next + walked;
    if (walked < headers_end) break;
    if (stretch.single) return stretch.end;
    window = walked >= size + large_array ? smallest_window : std::min(window * 4, largest_window);
  }
  return next;
}

// Returns the offset of the first object that it did not count.
uint64_t ObjectWalker::walk_window(const Stretch& stretch, Address start, uint64_t headers_end) {
  const std::byte* const window = window_.data();
  const uint64_t left = stretch.end.value - start.value;
  const ObjectLayout layout = layout_;  // No store can change a copy, so it stays in registers.
  const Recent* const recent = recent_.data();
  uint64_t offset = 0;
  while (offset < headers_end) {
    const std::byte* const header = window + offset;
    auto word = load<uint64_t>(header + layout.klass_offset);
    if (layout.klass_offset == 0 && is_forwarded(word)) [[unlikely]]
      word = class_word_of_copy(word).value_or(0);
    const uint64_t key = word >> layout.klass_position & layout.klass_mask;
    const Recent& cached = recent[recent_index(key)];
    if (cached.key != key && learn(key) == nullptr) [[unlikely]]
      break;

    const Shape& shape = cached.type.shape;
    uint64_t size = shape.fixed_bytes;
    uint32_t length = 0;
    if (shape.kind == Shape::Kind::array) {
      length = load<uint32_t>(header + shape.size_field);
      size = array_size(shape, length);
    } else if (shape.kind != Shape::Kind::instance) [[unlikely]] {
      size = variable_size(shape, start + offset);
    }
    if (size > left - offset || size > max_object_bytes) [[unlikely]]
      break;
    offset += size;

    ObjectTally& tally = tallies_[cached.type.id];
    if (shape.filler != Shape::Filler::never) {
      if (is_filler(shape, stretch, start + offset, header)) {
        filler_bytes_ += static_cast<int64_t>(size);
        continue;
      }
      const bool whole_words = (shape.fixed_bytes + (uint64_t{length} << shape.element_shift)) % word_size == 0;
      if (size >= stretch.least_filler && whole_words) tally.doubtful_bytes += static_cast<int64_t>(size);
    }
    if (tally.count++ == 0) [[unlikely]]
      touched_.push_back(cached.type.id);
    tally.bytes += static_cast<int64_t>(size);
    if (shape.kind == Shape::Kind::array) tally.lengths.add(length);
  }
  return offset;
}

bool ObjectWalker::is_filler(const Shape& shape, const Stretch& stretch, Address end, const std::byte* header) const {
  if (shape.filler == Shape::Filler::always || (stretch.ends_in_filler && end == stretch.end)) return true;
  return stretch.least_filler != UINT64_MAX && load<uint64_t>(header) == stub_filler_mark;
}

std::optional<uint64_t> ObjectWalker::class_word_of_copy(uint64_t mark) const {
  const auto word = memory_.read<uint64_t>({mark & ~forwarded});
  return word && !is_forwarded(*word) ? std::optional(*word) : std::nullopt;
}

uint64_t ObjectWalker::array_size(const Shape& shape, uint64_t length) const {
  return length > INT32_MAX ? UINT64_MAX : align_up(shape.fixed_bytes + (length << shape.element_shift), alignment_);
}

uint64_t ObjectWalker::variable_size(const Shape& shape, Address object) const {
  const auto words = memory_.read<uint32_t>(object + shape.size_field);
  if (!words) return UINT64_MAX;
  uint64_t size = *words * word_size;
  if (shape.kind == Shape::Kind::stack_chunk) {
    // The stack is followed by a bit for each place in it that could hold a reference.
    const uint64_t bits = uint64_t{*words} * (layout_.narrow_references ? 2 : 1);
    size += shape.fixed_bytes + align_up(bits, 64) / 8;
  }
  return size < shape.fixed_bytes ? UINT64_MAX : align_up(size, alignment_);
}

const ObjectWalker::Class* ObjectWalker::learn(uint64_t key) {
  auto known = classes_.find(key);
  if (known == classes_.end()) {
    if (key == 0 || classes_.size() == max_classes || ids_.size() == max_classes) return nullptr;
    auto found = read_shape_(layout_.klass_base + (key << layout_.klass_shift));
    if (!found || !is_sane(found->shape)) return nullptr;
    if (found->shape.kind == Shape::Kind::instance && found->shape.fixed_bytes % alignment_ != 0) return nullptr;
    const auto [named, is_new] = ids_.try_emplace(std::move(found->name), ids_.size());
    if (is_new) names_.push_back(&named->first);
    tallies_.resize(names_.size());
    known = classes_.emplace(key, Class{named->second, found->shape}).first;
  }
  return &(recent_[recent_index(key)] = {key, known->second}).type;
}

std::optional<ObjectWalker::Class> ObjectWalker::find_class(Address klass) {
  const Class* type = learn((klass.value - layout_.klass_base.value) >> layout_.klass_shift & layout_.klass_mask);
  return type != nullptr ? std::optional(*type) : std::nullopt;
}

std::optional<uint32_t> ObjectWalker::array_length(Address object, Address klass, uint64_t size) {
  const auto type = find_class(klass);
  const auto header = memory_.read<std::array<std::byte, header_bytes>>(object);
  if (!type || !header || type->shape.kind != Shape::Kind::array) return std::nullopt;
  const auto word = load<uint64_t>(&(*header)[layout_.klass_offset]);
  const bool hidden = layout_.klass_offset == 0 && is_forwarded(word);
  if (!hidden && layout_.klass_base + (key_of(word) << layout_.klass_shift) != klass) return std::nullopt;
  const auto length = load<uint32_t>(&(*header)[type->shape.size_field]);
  return array_size(type->shape, length) == size ? std::optional(length) : std::nullopt;
}

void ObjectWalker::forget_classes() {
  classes_.clear();
  std::ranges::fill(recent_, Recent());
}

}  // namespace jvmscope::symbolizer
