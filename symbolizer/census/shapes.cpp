#include "symbolizer/census/shapes.hpp"

#include <algorithm>
#include <bit>

#include "userspace/base/class_name.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr size_t max_name_bytes = 1024;

class ShapeReader {
 public:
  static Result<ShapeReader> create(const Memory& memory, const Hotspot& jvm) {
    ShapeReader reader(memory, jvm);
    reader.layout_helper_ = TRY(jvm.structs().offset({"Klass::_layout_helper"}));
    reader.mirror_size_ = TRY(memory.read<uint32_t>(TRY(jvm.structs().address({"java_lang_Class::_oop_size_offset"}))));
    reader.has_filler_classes_ = jvm.classes().preloaded("jdk/internal/vm/FillerObject").has_value();
    return reader;
  }

  // The layout helper of an instance class is its size, with a flag in the lowest bit. That of an array class is
  // negative, with the size of the header in its third byte and the logarithm of an element's in its first.
  Result<NamedShape> operator()(Address klass) const {
    const int32_t helper = TRY(memory_->read<int32_t>(klass + layout_helper_));
    const std::string name = TRY(jvm_->classes().name(klass)).substr(0, max_name_bytes);
    if (name.empty() || helper == 0 || (helper < 0) != name.starts_with('[') || name.find('\0') != std::string::npos)
      return fail("there is no class at {:#x}", klass.value);

    Shape shape;
    const auto bits = static_cast<uint32_t>(helper);
    shape.fixed_bytes = helper < 0 ? bits >> 16 & 0xFF : bits & ~1U;
    if (helper < 0) {
      shape.kind = Shape::Kind::array;
      shape.element_shift = bits & 0xFF;
      shape.size_field = jvm_->objects().layout().array_length;
    } else if (name == "java/lang/Class") {
      shape.kind = Shape::Kind::mirror;
      shape.size_field = mirror_size_;
    } else if (name == "jdk/internal/vm/StackChunk") {
      shape.kind = Shape::Kind::stack_chunk;
      shape.size_field = TRY(TRY(jvm_->classes().fields(klass)).offset("size"));
    }

    if (name.starts_with("jdk/internal/vm/Filler") || name.find("Ljdk/internal/vm/Filler") == 1) {
      shape.filler = Shape::Filler::always;
    } else if (!has_filler_classes_ && (name == "[I" || name == "java/lang/Object")) {
      shape.filler = Shape::Filler::maybe;
    }
    return NamedShape{source_class_name(name), shape};
  }

 private:
  ShapeReader(const Memory& memory, const Hotspot& jvm) : memory_(&memory), jvm_(&jvm) {}

  const Memory* memory_;
  const Hotspot* jvm_;
  uint32_t layout_helper_ = 0;
  uint32_t mirror_size_ = 0;
  bool has_filler_classes_ = false;
};

}  // namespace

uint32_t object_alignment(const Hotspot& jvm) {
  return std::bit_floor<uint32_t>(
      std::clamp<int64_t>(jvm.flags().integer("ObjectAlignmentInBytes").value_or(8), 8, 256));
}

Result<std::unique_ptr<ObjectWalker>> make_walker(const Memory& memory, const Hotspot& jvm) {
  const ShapeReader reader = TRY(ShapeReader::create(memory, jvm));
  return std::make_unique<ObjectWalker>(memory, HeapFormat{jvm.objects().layout(), object_alignment(jvm)}, reader);
}

}  // namespace jvmscope::symbolizer
