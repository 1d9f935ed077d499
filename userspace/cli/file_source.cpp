#include "userspace/cli/file_source.hpp"

#include <algorithm>

#include "userspace/import/gc_log_source.hpp"
#include "userspace/records/recording_reader.hpp"

namespace jvmscope::cli {

Result<std::unique_ptr<records::Source>> open_files(const std::vector<std::string>& paths, GcLogs logs) {
  if (logs != GcLogs::refuse && std::ranges::none_of(paths, records::is_recording)) {
    return import::open_gc_logs(paths, logs == GcLogs::follow);
  }
  if (logs == GcLogs::follow) return fail_usage("--follow is for GC logs, and a recording is among the files");
  if (paths.size() > 1) return fail_usage("give one recording at a time");
  return std::make_unique<records::RecordingReader>(TRY(records::RecordingReader::open(paths.front())));
}

}  // namespace jvmscope::cli
