// Any bytes as a recording, in every view. No mutation gets past a frame's checksum, so an input that does not start as
// a recording does is taken for the content of one frame.
#include <zstd.h>

#include "tests/fuzz/through_command.hpp"
#include "userspace/records/recording_format.hpp"

using namespace jvmscope::tests;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const std::vector<Arguments> commands{
      {"top", "FILE"},
      {"top", "FILE", "--format", "json", "-i", "1s", "--from", "0.1s"},
      {"gc", "FILE", "--explain", "--concurrent", "--max-pause", "1ms"},
      {"gc", "FILE", "--format", "json", "--rate", "100"},
      {"gc", "FILE", "--format", "printgcstats", "--cpus", "2"},
      {"profile", "FILE"},
      {"profile", "FILE", "-e", "alloc", "--format", "json"},
      {"profile", "FILE", "-e", "lock"},
      {"profile", "FILE", "-e", "wall", "--format", "collapsed"},
      {"profile", "FILE", "--format", "pprof"},
      {"cards", "FILE"},
      {"numa", "FILE"},
      {"alloc", "FILE"},
      {"diff", "FILE", "FILE", "--per", "3,4", "--fail-above", "1%"},
      {"report", "FILE", "--format", "html", "-o", "/dev/null"},
      {"report", "FILE", "FILE", "--format", "html", "-o", "/dev/null"},
      {"report", "FILE", "--format", "pftrace", "-o", "/dev/null"},
      {"record", "FILE", "--from", "0.1s", "-o", "/dev/null"},
  };
  const jvmscope::records::RecordingHeader header;
  std::string bytes(reinterpret_cast<const char*>(&header), sizeof header);
  if (as_text({data, size}).starts_with(bytes.substr(0, 4))) {
    bytes = as_text({data, size});
  } else {
    std::string frame(ZSTD_compressBound(size), '\0');
    bytes.append(frame.data(), ZSTD_compress(frame.data(), frame.size(), data, size, -5));
  }
  run_one_of(commands, size, file_of(bytes));
  return 0;
}
