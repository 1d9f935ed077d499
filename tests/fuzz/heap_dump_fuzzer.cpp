// Any bytes as an HPROF heap dump, with and without the second pass that looks for fillers.
#include "tests/fuzz/through_command.hpp"
#include "userspace/import/heap_dump.hpp"

using namespace jvmscope;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  import::read_heap_dump(tests::as_text({data, size}), size % 2 == 0 ? import::Fillers::keep : import::Fillers::drop);
  return 0;
}
