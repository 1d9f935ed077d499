// Counts the objects of a dump by class as they go by. Their sizes are worked out at the end, when the layout is known.
#pragma once

#include <deque>
#include <map>

#include "userspace/import/hprof/fillers.hpp"
#include "userspace/import/hprof/object_sizes.hpp"
#include "userspace/records/census.pb.h"

namespace jvmscope::import::hprof {

class Histogram : public Visitor {
 public:
  // A dump past one of these is read up to there.
  static constexpr size_t max_classes = 500'000;
  static constexpr size_t max_array_classes = 20'000;
  static constexpr size_t max_symbol_bytes = size_t{256} << 20;

  explicit Histogram(size_t id_size);
  Histogram(const Histogram&) = delete;
  Histogram& operator=(const Histogram&) = delete;

  void symbol(uint64_t id, std::string_view text);
  void class_name(uint64_t class_id, uint64_t symbol) { find(class_id).symbol = symbol; }
  void class_dump(const ClassDump& dump);

  void instance(uint64_t id, uint64_t class_id) {
    Class& type = find(class_id);
    ++type.instances;
    measure_last(id);
    last_class_ = &type;
  }

  void object_array(uint64_t id, uint64_t class_id, uint32_t length) {
    Class& type = find(class_id);
    if (!type.arrays && !make_arrays(type)) return;
    add_array(id, *type.arrays, reference_type, length);
  }

  void primitive_array(uint64_t id, uint8_t type, uint32_t length) {
    add_array(id, primitives_[type], type, length);
    if (type == int_type) suspects_.consider(id, length);
  }

  FillerSuspects& suspects() { return suspects_; }

  /// The suspects that are left are taken out if `drop_suspects`, and are otherwise counted as doubtful.
  records::Census census(bool drop_suspects);

 private:
  struct Arrays {
    int64_t count = 0;
    LengthCounts lengths;

    // Of those that `lengths` has no room for. Padding depends only on the remainder of a length.
    LengthCounts remainders;
    uint64_t other_elements = 0;
  };

  struct Class {
    int64_t instances = 0;
    uint64_t least_distance = UINT64_MAX;
    int64_t times_least = 0;
    std::unique_ptr<Arrays> arrays;
    uint64_t symbol = 0;
    std::optional<ClassDump> dump;

    // Worked out at the end.
    const Class* super = nullptr;
    std::optional<FieldSpace> all_fields;
  };

  struct Symbol {
    uint64_t id;
    uint32_t offset;
    uint32_t size;
  };

  struct Recent {
    uint64_t id = 0;
    Class* type = nullptr;
  };

  static constexpr int recent_bits = 13;
  static constexpr int64_t measured_arrays = 4096;       // Of each type of element.
  static constexpr size_t max_long_lengths = 1'000'000;  // Of all classes together.

  Class& find(uint64_t id) {
    Recent& recent = recent_[id * 0x9E3779B97F4A7C15 >> (64 - recent_bits)];
    if (recent.id != id || recent.type == nullptr) [[unlikely]]
      recent = {id, &find_or_add(id)};
    return *recent.type;
  }

  /// The object at `id` gives the distance of the one before it.
  void measure_last(uint64_t id) {
    const uint64_t distance = id - std::exchange(last_id_, id);
    distances_.address_bits |= id;
    backward_steps_ += static_cast<int64_t>(distance >> 63);
    if (last_class_ == nullptr) {
      distances_.arrays.back().distance = distance;
    } else if (distance <= last_class_->least_distance) {
      last_class_->times_least = distance == last_class_->least_distance ? last_class_->times_least + 1 : 1;
      last_class_->least_distance = distance;
    }
  }

  void add_array(uint64_t id, Arrays& arrays, uint8_t type, uint32_t length) {
    ++arrays.count;
    if (length < LengthCounts::short_lengths) {
      arrays.lengths.add(length);
    } else {
      add_long_array(arrays, type, length);
    }
    measure_last(id);
    last_class_ = &nobody_;
    if (++arrays_of_type_[type] > measured_arrays) return;
    distances_.arrays.push_back({type, length, UINT64_MAX});
    last_class_ = nullptr;
  }

  Class& find_or_add(uint64_t id);
  bool make_arrays(Class& type);
  void add_long_array(Arrays& arrays, uint8_t type, uint32_t length);
  void inherit_fields();
  std::string name_of(uint64_t id, const Class& type) const;
  uint64_t shown_excess(const Class& type, const ObjectSizes& sizes) const;
  uint64_t instance_size(const Class& type, const ObjectSizes& sizes) const;
  static ObjectTally tally_of(const Arrays& arrays, uint8_t type, const ObjectSizes& sizes);
  void add_primitives(const ObjectSizes& sizes, bool drop_suspects, records::Census& census) const;

  size_t id_size_;
  // A vector would take three times the limit as it grows.
  std::deque<char> symbol_text_;
  std::deque<Symbol> symbols_;
  std::map<uint64_t, Class> classes_;
  std::vector<Recent> recent_ = std::vector<Recent>(size_t{1} << recent_bits);
  size_t array_classes_ = 0;
  size_t long_object_arrays_ = 0;
  std::array<Arrays, primitive_sizes.size()> primitives_;
  FillerSuspects suspects_;

  Distances distances_;
  std::array<int64_t, primitive_sizes.size()> arrays_of_type_{};
  Class nobody_;                  // Takes what is not wanted.
  Class* last_class_ = &nobody_;  // Null if the last object was an array that is being measured.
  uint64_t last_id_ = 0;
  int64_t backward_steps_ = 0;
  bool in_address_order_ = false;
};

}  // namespace jvmscope::import::hprof
