#include "symbolizer/hotspot.hpp"

#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr size_t max_path_length = 4096;

Result<std::string> read_static_string(const Memory& memory, const VmStructs& structs, std::string_view field) {
  return memory.read_string(TRY(memory.follow(TRY(structs.address({field})))), max_path_length);
}

Result<std::string> read_version(const Memory& memory, const VmStructs& structs) {
  const std::string release = TRY(read_static_string(memory, structs, "Abstract_VM_Version::_s_vm_release"));
  const std::string number = release.substr(0, release.find_first_not_of("0123456789."));
  // Until JDK 9 HotSpot had numbers of its own: 25.472 is the JVM of 1.8.0_472.
  const bool own_numbers = !structs.has("Abstract_VM_Version::_vm_security_version") && number.starts_with("25.");
  return own_numbers ? "1.8.0_" + number.substr(3) : number;
}

/// The rest are the program's arguments, which may be secret.
std::string_view main_of(std::string_view command) {
  const auto first_word = [](std::string_view words) { return words.substr(0, words.find(' ')); };
  const std::string_view main = first_word(command);
  // `java Shop.java` runs the compiler's launcher, and gives it the file.
  if (!main.starts_with("jdk.compiler/com.sun.tools.javac.launcher.") || main == command) return main;
  return first_word(command.substr(main.size() + 1));
}

}  // namespace

Result<Hotspot> Hotspot::attach(const Memory& memory, const Libjvm& libjvm) {
  auto structs = std::make_unique<const VmStructs>(TRY(VmStructs::read(CachedMemory(memory), libjvm)));
  const Classes classes = TRY(Classes::create(memory, *structs));
  // Ergonomics have settled the flags, and the heap exists, before the JVM loads its first class.
  if (!classes.well_known("Thread")) return fail("the JVM has not loaded its first classes yet");
  Flags flags = TRY(Flags::read(CachedMemory(memory), *structs));
  const Objects objects = TRY(Objects::create(memory, *structs, flags, classes));
  const Threads threads = TRY(Threads::create(memory, *structs, classes, objects));

  Hotspot jvm(std::move(structs), std::move(flags), classes, objects, threads);
  jvm.counters_ = TRY(PerfCounters::read(CachedMemory(memory), jvm.structs()));
  jvm.heap_ = find_heap(memory, jvm.structs(), jvm.flags_, jvm.counters_);
  jvm.non_heap_ = find_non_heap(memory, libjvm, jvm.structs(), jvm.counters_);
  jvm.version_ = TRY(read_version(memory, jvm.structs()));
  const std::string command = read_static_string(memory, jvm.structs(), "Arguments::_java_command").value_or("");
  jvm.main_ = valid_utf8(main_of(command));
  return jvm;
}

}  // namespace jvmscope::symbolizer
