#include "userspace/cli/file_source.hpp"

#include "userspace/records/recording_reader.hpp"

namespace jvmscope::cli {

Result<std::unique_ptr<records::Source>> open_files(const std::vector<std::string>& paths) {
  if (paths.size() > 1) return fail_usage("give one recording at a time");
  return std::make_unique<records::RecordingReader>(TRY(records::RecordingReader::open(paths.front())));
}

}  // namespace jvmscope::cli
