// Keeps the last minutes of a capture in memory, and saves them around each slow pause, on request and at the end.
#pragma once

#include <deque>
#include <filesystem>
#include <future>
#include <map>
#include <optional>

#include "userspace/base/ids.hpp"
#include "userspace/records/recording_writer.hpp"

namespace jvmscope::cli {

class FlightRecorder {
 public:
  struct Options {
    std::filesystem::path path;  // Of the file that is written at the end. The others have their time added.
    Duration keep;
    std::optional<Duration> slow_pause;
    size_t max_saves;
    Duration interval;  // Of the capture.
  };

  explicit FlightRecorder(Options options) : options_(std::move(options)) {}

  Result<> add(const records::Record& record);

  /// Time also passes while there is no JVM to yield records.
  Result<> advance(int64_t now_ns);

  Result<> save_now();

  /// Writes the last stretch. Fails if that or any earlier one could not be written.
  Result<> finish();

 private:
  /// A whole recording, in a file that exists only in memory.
  struct Segment {
    std::shared_ptr<const Descriptor> file;
    int64_t start_ns;
    int64_t bytes = 0;
  };

  struct Incident {
    int64_t time_ns;
    int64_t save_ns;
    std::string reason;
  };

  Result<> close_segment();
  void forget_the_past();
  Result<> save(const Incident& incident);
  Result<> start_saving(const std::filesystem::path& path, std::string reason, std::filesystem::path replaced = {});
  void await_saving();

  Options options_;
  std::deque<Segment> segments_;
  std::optional<records::RecordingWriter> writer_;  // Of the last segment, while that is open.
  std::map<records::ProcessKey, int64_t> exits_;
  int64_t now_ns_ = 0;
  int64_t earliest_ns_ = INT64_MIN;  // What came before was dropped for want of room.

  std::optional<Incident> pending_;
  std::deque<std::filesystem::path> saved_;
  std::future<bool> saving_;
  int64_t failures_ = 0;
};

}  // namespace jvmscope::cli
