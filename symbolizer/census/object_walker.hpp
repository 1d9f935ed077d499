// Counts the objects that lie end to end in a stretch of heap. The memory may be changing, or not be objects at all, so
// a walk counts for nothing until its caller has judged it.
#pragma once

#include <functional>
#include <optional>

#include "symbolizer/objects.hpp"
#include "userspace/base/object_tally.hpp"

namespace jvmscope::symbolizer {

/// What tells the size of a class's objects.
struct Shape {
  enum class Kind : uint8_t {
    instance,
    array,
    mirror,       // A java.lang.Class, which holds its size in words.
    stack_chunk,  // It holds the size in words of its stack.
  };
  enum class Filler : uint8_t { never, maybe, always };

  Kind kind = Kind::instance;
  Filler filler = Filler::never;
  uint8_t element_shift = 0;
  uint32_t fixed_bytes = 0;  // All of an instance, or what comes before the elements or the stack.
  uint32_t size_field = 0;   // Where the length or size is.
};

struct NamedShape {
  std::string name;  // As in source.
  Shape shape;
};

struct HeapFormat {
  ObjectLayout objects{};
  uint32_t alignment = 8;
};

struct Stretch {
  Address start;
  Address end;

  /// If the last object could be a filler, it is one.
  bool ends_in_filler = false;

  /// Any other that could be, and is at least this large, is counted as doubtful.
  uint64_t least_filler = UINT64_MAX;

  /// It has one object, at its start, and need not be full.
  bool single = false;
};

class ObjectWalker {
 public:
  /// Numbers the names of classes from 0.
  using ClassId = uint32_t;
  using ReadShape = std::function<Result<NamedShape>(Address klass)>;

  static constexpr size_t max_classes = 500'000;
  static constexpr uint64_t max_object_bytes = uint64_t{1} << 35;

  /// `memory` must outlive this. Nothing that it or `read_shape` gives is trusted.
  ObjectWalker(const Memory& memory, const HeapFormat& format, ReadShape read_shape);

  /// Forgets the last walk, and makes another. Returns how far it came: the end, if all was in order.
  Address walk(const Stretch& stretch);

  /// Calls `visit(id, tally)` for each class of the last walk.
  template <class Visit>
  void for_each_class(Visit visit) const {
    for (const ClassId id : touched_) visit(id, tallies_[id]);
  }

  /// Of the last walk.
  int64_t filler_bytes() const { return filler_bytes_; }

  struct Class {
    ClassId id = 0;
    Shape shape;
  };

  /// For an object that is known without a walk.
  std::optional<Class> find_class(Address klass);

  /// The length of the array at `object`, if it is of this class and size.
  std::optional<uint32_t> array_length(Address object, Address klass, uint64_t size);

  const std::string& name(ClassId id) const { return *names_[id]; }

  /// After classes were unloaded, their addresses may go to others.
  void forget_classes();

 private:
  struct Recent {
    uint64_t key = UINT64_MAX;
    Class type;
  };

  static constexpr int recent_bits = 12;

  uint64_t key_of(uint64_t word) const { return word >> layout_.klass_position & layout_.klass_mask; }
  static size_t recent_index(uint64_t key) { return key * 0x9E3779B97F4A7C15 >> (64 - recent_bits); }

  uint64_t walk_window(const Stretch& stretch, Address start, uint64_t headers_end);
  std::optional<uint64_t> class_word_of_copy(uint64_t mark) const;
  const Class* learn(uint64_t key);
  uint64_t array_size(const Shape& shape, uint64_t length) const;
  uint64_t variable_size(const Shape& shape, Address object) const;
  bool is_filler(const Shape& shape, const Stretch& stretch, Address end, const std::byte* header) const;

  const Memory& memory_;
  ObjectLayout layout_;
  uint64_t alignment_;
  ReadShape read_shape_;

  std::map<std::string, ClassId> ids_;
  std::vector<const std::string*> names_;
  std::map<uint64_t, Class> classes_;
  std::vector<Recent> recent_ = std::vector<Recent>(size_t{1} << recent_bits);

  std::vector<std::byte> window_;
  std::vector<ObjectTally> tallies_;
  std::vector<ClassId> touched_;
  int64_t filler_bytes_ = 0;
};

}  // namespace jvmscope::symbolizer
