// One JVM's records as the tracks of a trace viewer: pauses with their phases, each thread's states, and gauges.
#pragma once

#include <map>

#include "userspace/analysis/pool_labels.hpp"
#include "userspace/analysis/run_clock.hpp"
#include "userspace/analysis/thread_activity.hpp"

namespace jvmscope::view {

class TraceWriter {
 public:
  using Track = int64_t;
  using Notes = std::vector<std::pair<std::string_view, std::string>>;

  enum class Content { slices, bytes, numbers };

  virtual ~TraceWriter() = default;

  virtual Track new_track() = 0;

  /// A track is described before its first event, and again if it is renamed. 0 is no pid, parent or tid.
  virtual void describe_process(Track track, int32_t pid, std::string_view name) = 0;
  virtual void describe_thread(Track track, int32_t pid, int32_t tid, std::string_view name) = 0;
  virtual void describe(Track track, Track parent, std::string_view name, Content content) = 0;

  /// The slices of a track nest.
  virtual void begin(Track track, int64_t time_ns, std::string_view name, const Notes& notes) = 0;
  virtual void end(Track track, int64_t time_ns) = 0;
  virtual void count(Track track, int64_t time_ns, double value) = 0;
};

class JvmTrace {
 public:
  explicit JvmTrace(TraceWriter& writer) : writer_(writer), process_track_(writer.new_track()) {}

  void add(const records::Record& record);
  void finish();

 private:
  using Track = TraceWriter::Track;
  using Content = TraceWriter::Content;

  struct Thread {
    Track track = 0;
    std::string name;

    // Intervals in a row that it spent mostly in one state.
    size_t state = 0;
    int64_t start_ns = 0;
    int64_t end_ns = 0;
    analysis::Work work;
  };

  Track track(Track parent, const std::string& name, Content content = Content::slices);
  Thread& thread(const records::ThreadIdentity& identity);
  void slice(Track on, int64_t start_ns, int64_t end_ns, std::string_view name, const TraceWriter::Notes& notes = {});
  void count(Track on, int64_t time_ns, double value);

  void add_pause(int64_t end_ns, const records::Record& record);
  void add_phases(int64_t start_ns, int64_t end_ns, const records::Pause& pause);
  void add_lane(int64_t start_ns, const records::PauseThread& lane, const records::Pause& pause);
  void add_gauges(int64_t time_ns, const records::ProcessSample& sample);
  void add_interval(const analysis::Interval& interval);
  void close_stretch(Thread& thread);

  TraceWriter& writer_;
  Track process_track_;
  int32_t pid_ = 0;
  records::Process process_;
  analysis::RunClock clock_;
  analysis::ThreadActivity activity_;
  analysis::PoolLabels pools_;
  std::map<std::pair<Track, std::string>, Track> tracks_;
  std::map<Track, int64_t> ends_;   // Of each track's last slice.
  std::map<Track, double> values_;  // Likewise, its last value.
  std::map<int32_t, Thread> threads_;
};

}  // namespace jvmscope::view
