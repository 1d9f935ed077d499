#include "userspace/cli/file_source.hpp"

#include <algorithm>

#include "userspace/import/gc_log_source.hpp"
#include "userspace/records/recording_reader.hpp"

namespace jvmscope::cli {

bool is_on_disk(const std::string& path) {
  std::error_code missing;
  return std::filesystem::is_regular_file(path, missing);
}

Result<std::unique_ptr<records::Source>> open_files(const std::vector<std::string>& paths, GcLogs logs,
                                                    std::optional<import::Fillers> heap_dumps) {
  const auto is_dump = [&](const std::string& path) {
    // A pipe cannot be looked into, so it is taken for a dump only where it cannot be a log.
    return logs == GcLogs::refuse ? !records::is_recording(path) : import::is_heap_dump(path);
  };
  if (heap_dumps && std::ranges::any_of(paths, is_dump)) {
    if (paths.size() > 1) return fail_usage("give one recording or heap dump at a time: `jvmscope diff` compares two");
    return import::open_heap_dump(paths.front(), *heap_dumps);
  }
  if (logs != GcLogs::refuse && std::ranges::none_of(paths, records::is_recording)) {
    return import::open_gc_logs(paths, logs == GcLogs::follow);
  }
  if (logs == GcLogs::follow) return fail_usage("--follow is for GC logs, and a recording is among the files");
  if (paths.size() > 1) return fail_usage("give one recording at a time");
  return std::make_unique<records::RecordingReader>(TRY(records::RecordingReader::open(paths.front())));
}

}  // namespace jvmscope::cli
