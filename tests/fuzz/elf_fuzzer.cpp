// Any bytes as a library of the target: its symbols, its probes, and the code that probes would go on.
#include <elfutils/libdw.h>
#include <fcntl.h>

#include "symbolizer/probe_points.hpp"
#include "symbolizer/stacks/frames.hpp"
#include "tests/fuzz/through_command.hpp"

using namespace jvmscope;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string path = tests::file_of(tests::as_text({data, size}));
  const auto elf = Descriptor::open(path, O_RDONLY).and_then(symbolizer::ElfFile::open);
  if (!elf) return 0;
  elf->debug_identity();
  symbolizer::find_probe_points(*elf);
  symbolizer::find_allocation_points(*elf);

  const auto table = elf->unwind_table();
  for (const symbolizer::ElfFile::Symbol& symbol : elf->symbols()) {
    symbolizer::function_name(symbol.name);
    Dwarf_Frame* frame = nullptr;
    if (dwarf_cfi_addrframe(table.get(), symbol.address, &frame) == 0) free(frame);
  }
  return 0;
}
