// The names and line numbers of Java methods, by the address of HotSpot's Method.
#pragma once

#include "symbolizer/stacks/frames.hpp"
#include "symbolizer/stacks/reclamation.hpp"

namespace jvmscope::symbolizer {

struct LineStart {
  int32_t bci;
  int32_t line;
};

/// Decodes a method's table of line numbers, up to its end or to any damage.
std::vector<LineStart> decode_line_table(std::span<const uint8_t> bytes, bool excludes_zero);

struct JavaMethod {
  std::string name;
  std::string file;
  bool is_native = false;
  Address bytecodes;
  uint32_t size = 0;
  std::vector<LineStart> lines;

  /// A negative `bci` stands for the method's entry.
  Frame frame(FrameKind kind, int32_t bci) const;
  bool holds(Address bytecode) const { return bytecode >= bytecodes && bytecode < bytecodes + size; }
};

class Methods {
 public:
  /// The arguments must outlive the result.
  static Result<Methods> create(const Memory& memory, const Hotspot& jvm, Reclamation& reclamation, FrameTable& frames);

  /// Whether this JVM's UNSIGNED5 streams are of the newer kind.
  bool excludes_zero() const { return layout_.excludes_zero; }

  /// The caller must know that it was alive at `time`, and check afterwards that it still is.
  const JavaMethod* find_live(Address address, Clock::time_point time);

  /// The frame of the method that was at `address` at `time`, at the first of the two bytecodes that is its own.
  /// Nothing if that is no method, or may have been another one.
  /// The address of a top frame is `guessed`: it may be left over from a method that has been unloaded.
  std::optional<FrameId> interpreted(Address address, bool guessed, Clock::time_point time, Address bytecode,
                                     Address saved_bytecode);

  size_t bytes() const { return bytes_; }
  void clear();

 private:
  struct Layout {
    uint32_t const_method;  // Method
    uint32_t access_flags;
    uint32_t header_size;  // ConstMethod
    uint32_t words;
    uint32_t flags;
    uint32_t pool;
    uint32_t code_size;
    uint32_t name_index;
    uint32_t pool_size;  // ConstantPool
    uint32_t holder;
    uint32_t file_index;
    bool file_index_in_class;
    uint32_t class_pool;  // InstanceKlass
    bool excludes_zero;
  };

  struct Entry {
    JavaMethod method;
    Tenure tenure;
    Clock::time_point seen_alive;  // The memory of an unloaded method stays intact for a while.
    std::vector<FrameId> frames;   // By bci, after that of the entry. 0 until needed, and then one higher.
  };

  Methods(const Memory& memory, const Classes& classes, Reclamation& reclamation, FrameTable& frames)
      : memory_(memory), classes_(classes), reclamation_(reclamation), frames_(frames) {}

  Result<JavaMethod> read(Address address) const;
  Entry* find(Address address, bool guessed, Clock::time_point time);

  const Memory& memory_;
  const Classes& classes_;
  Reclamation& reclamation_;
  FrameTable& frames_;
  Layout layout_{};
  std::unordered_map<uint64_t, Entry> methods_;
  size_t bytes_ = 0;
};

}  // namespace jvmscope::symbolizer
