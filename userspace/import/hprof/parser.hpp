// The grammar of HPROF, as HotSpot writes it. Every length in a dump is checked against the record that holds it.
#pragma once

#include <algorithm>
#include <array>

#include "userspace/import/hprof/input.hpp"

namespace jvmscope::import::hprof {

inline constexpr std::string_view signature = "JAVA PROFILE 1.0";

/// The types of fields and elements. The primitive ones are 4 to 11, in the order of `primitive_names`.
inline constexpr uint8_t reference_type = 2;
inline constexpr uint8_t int_type = 10;
inline constexpr std::array<uint8_t, 12> primitive_sizes{0, 0, 0, 0, 1, 2, 4, 8, 1, 2, 4, 8};
inline constexpr std::array<std::string_view, 12> primitive_names{
    "", "", "", "", "boolean", "char", "float", "double", "byte", "short", "int", "long"};

struct FieldSpace {
  uint64_t references = 0;
  uint64_t primitive_bytes = 0;
};

struct ClassDump {
  uint64_t id = 0;
  uint64_t super = 0;
  FieldSpace statics;
  FieldSpace fields;  // Those that it declares itself.
};

/// What the parser tells its visitor, which hides the members that it has a use for.
struct Visitor {
  /// Whether it is handed the bytes in which references lie. Otherwise they are skipped.
  static constexpr bool reads_references = false;

  void symbol(uint64_t /*id*/, std::string_view /*text*/) {}
  void class_name(uint64_t /*class_id*/, uint64_t /*symbol*/) {}
  void class_dump(const ClassDump& /*dump*/) {}
  void instance(uint64_t /*id*/, uint64_t /*class_id*/) {}
  void object_array(uint64_t /*id*/, uint64_t /*class_id*/, uint32_t /*length*/) {}
  void primitive_array(uint64_t /*id*/, uint8_t /*type*/, uint32_t /*length*/) {}
  void references(std::string_view /*bytes*/) {}

  /// A visitor that has reached one of its limits says so here, which ends the parse.
  const char* refusal = nullptr;
};

/// Parses what follows the file's header. `Id` is as wide as the dump's identifiers.
template <class Id, class Listener>
class Parser {
 public:
  Parser(Input& in, Listener& visitor) : in_(in), visitor_(visitor) {}

  /// Returns what stopped it short, or nothing if the dump is whole.
  std::string run() {
    bool open = true;  // The end of a heap has yet to come.
    while (sound()) {
      at_ = in_.offset();
      const auto tag = in_.number<uint8_t>();
      if (in_.ended() && !open && in_.problem().empty()) return {};
      const auto length = big_endian<uint32_t>(in_.take(8) + 4);
      end_ = in_.offset() + length;
      if (!sound()) break;
      if (!open && (tag == heap_segment || tag == whole_heap)) damage_ = "a second heap begins";
      read_record(tag, length);
      if (tag == heap_end || tag == whole_heap) open = false;
    }
    const char* what = visitor_.refusal != nullptr ? visitor_.refusal : damage_;
    if (!in_.problem().empty()) return fmt::format("at byte {}, {}", at_, in_.problem());
    return in_.ended() ? fmt::format("it is cut off after byte {}", at_) : fmt::format("at byte {}, {}", at_, what);
  }

 private:
  enum Tag : uint8_t { utf8 = 0x01, load_class = 0x02, whole_heap = 0x0C, heap_segment = 0x1C, heap_end = 0x2C };
  enum HeapTag : uint8_t { class_tag = 0x20, instance_tag = 0x21, object_array_tag = 0x22, primitive_array_tag = 0x23 };
  static constexpr size_t id_size = sizeof(Id);

  bool sound() const { return !in_.ended() && damage_ == nullptr && visitor_.refusal == nullptr; }

  void read_record(uint8_t tag, uint32_t length) {
    if (tag == heap_segment || tag == whole_heap) {
      while (in_.offset() < end_ && sound()) {
        if constexpr (!Listener::reads_references) read_instances();
        if (in_.offset() < end_) read_heap_entry();
      }
    } else if (tag == utf8 && length >= id_size && length - id_size <= Input::max_take) {
      const Id id = in_.number<Id>();
      visitor_.symbol(id, {in_.take(length - id_size), length - id_size});
    } else if (tag == load_class && length == 8 + 2 * id_size) {
      const char* body = in_.take(length);
      visitor_.class_name(big_endian<Id>(body + 4), big_endian<Id>(body + 8 + id_size));
    } else if (tag == 0 || tag > heap_end) {
      damage_ = "there is a record of no known type";
    } else {
      in_.skip(length);
    }
  }

  /// A shortcut for the commonest entries, for as long as they lie whole within both the window and the record.
  void read_instances() {
    constexpr size_t head_size = 1 + 2 * id_size + 8;
    const std::string_view ahead = in_.ahead().substr(0, end_ - in_.offset());
    size_t next = 0;
    while (ahead.size() - next >= head_size && ahead[next] == instance_tag) {
      const char* head = &ahead[next];
      const size_t size = head_size + big_endian<uint32_t>(head + head_size - 4);
      if (size > ahead.size() - next) break;
      visitor_.instance(big_endian<Id>(head + 1), big_endian<Id>(head + 1 + id_size + 4));
      next += size;
    }
    in_.skip(next);
  }

  void read_heap_entry() {
    at_ = in_.offset();
    const auto tag = in_.number<uint8_t>();
    if (tag == instance_tag) {
      const char* head = in_.take(2 * id_size + 8);
      const Id id = big_endian<Id>(head);
      const Id class_id = big_endian<Id>(head + id_size + 4);
      if (pass_references(big_endian<uint32_t>(head + 2 * id_size + 4))) visitor_.instance(id, class_id);
    } else if (tag == primitive_array_tag) {
      const char* head = in_.take(id_size + 9);
      const Id id = big_endian<Id>(head);
      const auto length = big_endian<uint32_t>(head + id_size + 4);
      const auto type = static_cast<uint8_t>(head[id_size + 8]);
      if (pass(length * primitive_size(type))) visitor_.primitive_array(id, type, length);
    } else if (tag == object_array_tag) {
      const char* head = in_.take(2 * id_size + 8);
      const Id id = big_endian<Id>(head);
      const auto length = big_endian<uint32_t>(head + id_size + 4);
      const Id class_id = big_endian<Id>(head + id_size + 8);
      if (pass_references(uint64_t{length} * id_size)) visitor_.object_array(id, class_id, length);
    } else if (tag == class_tag) {
      read_class();
    } else {
      read_root(tag);
    }
  }

  void read_root(uint8_t tag) {
    // After the object: nothing, a thread, a thread and a frame, or the handle of a JNI global.
    constexpr std::array<size_t, 9> extra_bytes{0, id_size, 8, 8, 4, 0, 4, 0, 8};
    if (tag == 0xFF || (tag > 0 && tag < extra_bytes.size())) {
      pass_references(id_size + (tag == 0xFF ? 0 : extra_bytes[tag]));
    } else {
      damage_ = "there is an entry that HotSpot does not write";
    }
  }

  void read_class() {
    ClassDump dump;
    const char* head = in_.take(7 * id_size + 8);
    dump.id = big_endian<Id>(head);
    dump.super = big_endian<Id>(head + id_size + 4);
    FieldSpace constants;
    read_fields(2, true, constants);
    read_fields(id_size, true, dump.statics);
    read_fields(id_size, false, dump.fields);
    if (pass(0)) visitor_.class_dump(dump);
  }

  void read_fields(size_t name_size, bool with_values, FieldSpace& space) {
    for (auto count = in_.number<uint16_t>(); count > 0 && sound(); --count) {
      const auto type = static_cast<uint8_t>(in_.take(name_size + 1)[name_size]);
      const uint64_t size = type == reference_type ? id_size : primitive_size(type);
      (type == reference_type ? space.references : space.primitive_bytes) += type == reference_type ? 1 : size;
      pass_references(with_values ? size : 0);
    }
  }

  uint64_t primitive_size(uint8_t type) {
    const uint64_t size = type < primitive_sizes.size() ? primitive_sizes[type] : 0;
    if (size == 0) damage_ = "there is a value of no known type";
    return size;
  }

  bool fits(uint64_t size) {
    if (in_.offset() + size > end_) damage_ = "an entry runs past the end of its record";
    return damage_ == nullptr;
  }

  /// False unless the bytes were all there.
  bool pass(uint64_t size) {
    if (!fits(size)) return false;
    in_.skip(size);
    return !in_.ended();
  }

  bool pass_references(uint64_t size) {
    if constexpr (!Listener::reads_references) return pass(size);
    // Only an array is so long as to come in parts, and those end between its elements.
    for (uint64_t part = 0; size > 0 && fits(size) && !in_.ended(); size -= part) {
      part = std::min<uint64_t>(size, Input::max_take);
      visitor_.references({in_.take(part), part});
    }
    return sound();
  }

  Input& in_;
  Listener& visitor_;
  uint64_t at_ = 0;   // Where the last record or entry began.
  uint64_t end_ = 0;  // Of the record.
  const char* damage_ = nullptr;
};

}  // namespace jvmscope::import::hprof
