// Any bytes as a GC log, in every format that `gc` reads and prints.
#include "tests/fuzz/through_command.hpp"

using namespace jvmscope::tests;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::vector<Arguments> commands{
      {"gc", "FILE", "--pauses", "--max-pause", "10ms", "--max-overhead", "5%"},
      {"gc", "FILE", "--format", "json", "--rate", "100", "--target-rate", "200", "--young", "1g", "--max-p99", "9ms"},
      {"gc", "FILE", "--format", "csv", "--from", "1s", "--to", "1h"},
      {"gc", "FILE", "--format", "printgcstats", "--cpus", "2", "-i", "10s", "--verbose"},
      {"gc", "FILE", "--rate", "100"},
      {"diff", "FILE", "FILE"},
      {"report", "FILE", "--format", "html", "-o", "/dev/null"},
  };
  run_one_of(commands, size, file_of(as_text({data, size})));
  return 0;
}
