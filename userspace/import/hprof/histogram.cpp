#include "userspace/import/hprof/histogram.hpp"

#include "userspace/base/class_name.hpp"
#include "userspace/records/census.hpp"

namespace jvmscope::import::hprof {
namespace {

constexpr int max_depth = 256;  // Of superclasses, which in a damaged dump may form a ring.
constexpr size_t max_name_bytes = 1024;

// Most symbols are the signatures of methods and fields.
bool may_name_a_class(std::string_view text) {
  return !text.starts_with('(') && (text.starts_with('[') || !text.ends_with(';'));
}

}  // namespace

Histogram::Histogram(size_t id_size) : id_size_(id_size) {}

void Histogram::symbol(uint64_t id, std::string_view text) {
  if (!may_name_a_class(text)) return;
  text = text.substr(0, max_name_bytes);
  if (symbol_text_.size() + symbols_.size() * sizeof(Symbol) > max_symbol_bytes) {
    refusal = "its names pass the limit of 256 MiB";
    return;
  }
  symbols_.push_back({id, static_cast<uint32_t>(symbol_text_.size()), static_cast<uint32_t>(text.size())});
  symbol_text_.insert(symbol_text_.end(), text.begin(), text.end());
}

void Histogram::class_dump(const ClassDump& dump) {
  find(dump.id).dump = dump;
}

Histogram::Class& Histogram::find_or_add(uint64_t id) {
  if (classes_.size() < max_classes || classes_.contains(id)) return classes_[id];
  refusal = "its classes pass the limit of 500,000";
  return nobody_;
}

bool Histogram::make_arrays(Class& type) {
  if (++array_classes_ > max_array_classes) refusal = "its array classes pass the limit of 20,000";
  if (refusal == nullptr) type.arrays = std::make_unique<Arrays>();
  return refusal == nullptr;
}

void Histogram::add_long_array(Arrays& arrays, uint8_t type, uint32_t length) {
  const bool has_room = type != reference_type || ++long_object_arrays_ <= max_long_lengths;
  if (has_room && arrays.lengths.add(length)) return;
  const uint32_t remainder = length % LengthCounts::short_lengths;
  arrays.remainders.add(remainder);
  arrays.other_elements += length - remainder;
}

void Histogram::inherit_fields() {
  for (auto& [id, type] : classes_) {
    const auto super = type.dump && type.dump->super != 0 ? classes_.find(type.dump->super) : classes_.end();
    if (super != classes_.end()) type.super = &super->second;
  }
  for (auto& [id, type] : classes_) {
    if (type.instances == 0 && type.super == nullptr && !type.dump) continue;
    FieldSpace all;
    const Class* next = &type;
    for (int depth = 0; next != nullptr && next->dump && depth < max_depth; ++depth, next = next->super) {
      all.references += next->dump->fields.references;
      all.primitive_bytes += next->dump->fields.primitive_bytes;
    }
    if (next == nullptr) type.all_fields = all;
    if (next == nullptr && type.times_least > 0) distances_.instances.push_back({all, type.least_distance});
  }
}

std::string Histogram::name_of(uint64_t id, const Class& type) const {
  const auto found = std::ranges::lower_bound(symbols_, type.symbol, {}, &Symbol::id);
  if (found == symbols_.end() || found->id != type.symbol) return fmt::format("[unnamed class {:#x}]", id);
  const auto start = symbol_text_.begin() + found->offset;
  return source_class_name(std::string(start, start + found->size));
}

// What the distances show a class to take beyond its fields: the JVM's hidden fields, gaps, and the padding of
// @Contended. What a dump leaves out lengthens distances too, above all class objects of about 100 to 200 bytes.
uint64_t Histogram::shown_excess(const Class& type, const ObjectSizes& sizes) const {
  if (!in_address_order_ || !type.all_fields) return 0;
  const uint64_t excess = type.least_distance - sizes.instance(*type.all_fields);
  const bool is_the_rule = type.times_least >= 2 && 2 * type.times_least >= type.instances;
  const bool is_padding = excess >= 248 && excess <= 1024;
  return excess <= 16 || (is_the_rule && (excess <= 64 || is_padding)) ? excess : 0;
}

uint64_t Histogram::instance_size(const Class& type, const ObjectSizes& sizes) const {
  const uint64_t least = sizes.instance(type.all_fields.value_or(FieldSpace()));
  if (!type.all_fields || least == type.least_distance) return least;
  for (const Class* next = &type; next != nullptr; next = next->super) {
    const uint64_t excess = shown_excess(*next, sizes);
    if (excess == 0) continue;
    // A subclass's own gaps can differ by a word or two.
    return type.least_distance <= least + excess + 16 ? std::max(least, type.least_distance) : least + excess;
  }
  return least;
}

ObjectTally Histogram::tally_of(const Arrays& arrays, uint8_t type, const ObjectSizes& sizes) {
  ObjectTally tally{arrays.count, static_cast<int64_t>(arrays.other_elements * sizes.element(type)), 0, arrays.lengths};
  const auto add = [&](uint32_t length, int64_t count) {
    tally.bytes += count * static_cast<int64_t>(sizes.array(type, length));
  };
  arrays.lengths.for_each(add);
  arrays.remainders.for_each(add);
  return tally;
}

void Histogram::add_primitives(const ObjectSizes& sizes, bool drop_suspects, records::Census& census) const {
  for (size_t type = 0; type < primitives_.size(); ++type) {
    if (primitives_[type].count == 0) continue;
    ObjectTally tally = tally_of(primitives_[type], type, sizes);
    if (type == int_type) {
      for (const auto& [id, length] : suspects_.arrays()) {
        tally.doubtful_bytes += static_cast<int64_t>(sizes.array(int_type, length));
        if (drop_suspects) tally.lengths.add(length, -1);
      }
    }
    if (type == int_type && drop_suspects) {
      tally.count -= std::ssize(suspects_.arrays());
      tally.bytes -= tally.doubtful_bytes;
      census.set_filler_bytes(std::exchange(tally.doubtful_bytes, 0));
    }
    if (tally.count == 0) continue;
    records::add_class(census, fmt::format("{}[]", primitive_names[type]), tally).set_estimate(type == int_type);
  }
}

records::Census Histogram::census(bool drop_suspects) {
  std::ranges::sort(symbols_, {}, &Symbol::id);
  inherit_fields();
  int64_t objects = 0;
  for (const auto& [id, type] : classes_) objects += type.instances;
  for (const int64_t count : arrays_of_type_) objects += count;
  in_address_order_ = backward_steps_ * 20 <= objects;  // ZGC and Shenandoah follow references instead.

  records::Census census;
  census.set_scope(records::Census::DUMP);
  const auto inferred = infer_sizes(distances_, id_size_);
  const ObjectSizes sizes = inferred.value_or(usual_sizes(id_size_));
  census.set_layout(sizes.describe());
  if (!inferred) census.set_doubt("the addresses in the dump do not show its layout, so the usual one is assumed");

  // A class object is dumped as its class, and holds the static fields.
  ObjectTally mirrors;
  uint64_t mirror_size = sizes.instance({});
  for (const auto& [id, type] : classes_) {
    mirrors.count += type.dump ? 1 : 0;
    if (type.dump) mirrors.bytes += static_cast<int64_t>(align_up(sizes.fields(type.dump->statics), sizes.alignment));
    if (type.instances == 0 && !type.arrays) continue;
    const std::string name = name_of(id, type);
    if (type.arrays) records::add_class(census, name, tally_of(*type.arrays, reference_type, sizes));
    if (type.instances == 0 || name == "jdk.internal.vm.FillerObject") continue;
    const uint64_t size = instance_size(type, sizes);
    if (name == "java.lang.Class") mirror_size = size;
    const bool confirmed = type.all_fields && size == type.least_distance && name != "jdk.internal.vm.StackChunk";
    const auto bytes = static_cast<int64_t>(std::min<__uint128_t>(__uint128_t{size} * type.instances, INT64_MAX));
    records::add_class(census, name, {type.instances, bytes, 0, {}}).set_estimate(!confirmed);
  }
  mirrors.bytes += mirrors.count * static_cast<int64_t>(mirror_size);
  if (mirrors.count > 0) records::add_class(census, "java.lang.Class", mirrors).set_estimate(true);
  add_primitives(sizes, drop_suspects, census);
  return census;
}

}  // namespace jvmscope::import::hprof
