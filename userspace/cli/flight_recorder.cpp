#include "userspace/cli/flight_recorder.hpp"

#include <fmt/chrono.h>
#include <sys/mman.h>

#include <set>

#include "userspace/analysis/pause_statistics.hpp"
#include "userspace/analysis/time_window.hpp"
#include "userspace/cli/output.hpp"
#include "userspace/records/recording_reader.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::cli {
namespace {

using namespace std::chrono_literals;
namespace fs = std::filesystem;

// Descriptions, names and stacks are repeated once a minute, so that much before a stretch is needed to read it.
constexpr Duration lead_in = 65s;
constexpr Duration longest_aftermath = 1min;
constexpr int64_t max_kept_bytes = int64_t{256} << 20;
constexpr int64_t max_segment_bytes = max_kept_bytes / 16;

using Files = std::vector<std::shared_ptr<const Descriptor>>;

/// Writes what the segments hold from `from_ns` on, as a recording that stands alone.
Result<> write_stretch(const Files& segments, int64_t from_ns, const std::set<records::ProcessKey>& gone,
                       const fs::path& path) {
  const auto output = TRY(host::OutputFile::create(path));
  records::RecordingWriter writer = TRY(records::RecordingWriter::start(output->file()));
  analysis::TimeWindow window = analysis::TimeWindow::from_time(from_ns);
  std::set<records::ProcessKey> described;
  std::map<records::ProcessKey, std::vector<records::Record>> early_stacks;
  records::OpenProcesses running;
  int64_t last_ns = from_ns;
  Result<> written;
  const records::Sink write = [&](const records::Record& record) {
    running.add(record);
    last_ns = std::max(last_ns, record.time_ns());
    if (written) written = writer.append(record);
  };
  const records::Sink cut = [&](const records::Record& record) {
    const records::ProcessKey key(record.process());
    if (gone.contains(key)) return;
    if (record.has_description()) described.insert(key);
    if (record.has_process() && !described.contains(key)) {
      // Stacks are repeated to a beat of their own, which may come before the description's.
      if (record.has_dictionary()) early_stacks[key].push_back(record);
      return;
    }
    std::ignore = window.add(record, write);
    if (const auto early = early_stacks.extract(key)) std::ranges::for_each(early.mapped(), write);
  };
  for (const auto& segment : segments) {
    records::RecordingReader reader = TRY(records::RecordingReader::open(segment->path()));
    reader.expect_sequel();
    while (written && TRY(reader.read(cut))) {
    }
  }
  running.end_all(last_ns, write);
  TRY(std::move(written));
  TRY(writer.close_frame());
  return output->publish();
}

fs::path stamped(const fs::path& path, int64_t time_ns) {
  const std::string name = fmt::format("{}-{:%Y%m%d-%H%M%S}.{:03}.jvms", path.stem().string(),
                                       fmt::localtime(time_ns / 1'000'000'000), time_ns / 1'000'000 % 1000);
  return path.parent_path() / name;
}

}  // namespace

Result<> FlightRecorder::add(const records::Record& record) {
  TRY(advance(record.time_ns()));
  if (!writer_) {
    auto file = std::make_shared<const Descriptor>(memfd_create("jvmscope", MFD_CLOEXEC));
    if (!*file) return fail_errno("cannot keep a recording in memory");
    writer_ = TRY(records::RecordingWriter::start(*file));
    segments_.push_back({std::move(file), now_ns_});
  }
  TRY(writer_->append(record));
  segments_.back().bytes += record.GetCachedSize();  // Until it is closed, the size before compression.
  if (record.has_end()) exits_.emplace(record.process(), record.time_ns());

  // A pause that never ends is the one most worth having.
  if (pending_ || !options_.slow_pause || (!record.has_pause() && !record.has_pause_so_far())) return {};
  const Duration length = analysis::stop_time(record.has_pause() ? record.pause() : record.pause_so_far()).value_or(0s);
  if (length < *options_.slow_pause) return {};
  const Duration aftermath = std::min(options_.keep / 4, longest_aftermath);
  pending_ = {record.time_ns(), record.time_ns() + aftermath.count(),
              fmt::format("around a pause of {}{} in JVM {}", record.has_pause() ? "" : "over ",
                          view::format_duration(length.count()), record.process().pid())};
  return {};
}

Result<> FlightRecorder::advance(int64_t now_ns) {
  // What is due is saved as of its own time, so that a gap in the records does not push the pause out of it.
  if (pending_ && now_ns > pending_->save_ns) {
    now_ns_ = std::max(now_ns_, pending_->save_ns);
    TRY(save(*std::exchange(pending_, std::nullopt)));
  }
  now_ns_ = std::max(now_ns_, now_ns);
  if (!writer_) return {};
  const Segment& open = segments_.back();
  const bool full =
      Duration(now_ns_ - open.start_ns) >= (options_.keep + lead_in) / 16 || open.bytes >= max_segment_bytes;
  return full ? close_segment() : Result<>();
}

Result<> FlightRecorder::close_segment() {
  if (!writer_) return {};
  TRY(std::exchange(writer_, std::nullopt)->close_frame());
  segments_.back().bytes = lseek(segments_.back().file->get(), 0, SEEK_CUR);
  forget_the_past();
  return {};
}

void FlightRecorder::forget_the_past() {
  const Duration needed_before = lead_in + options_.interval;
  const int64_t needed_ns = now_ns_ - (options_.keep + needed_before).count();
  int64_t bytes = 0;
  for (const Segment& segment : segments_) bytes += segment.bytes;
  while (segments_.size() > 1 && (segments_[1].start_ns <= needed_ns || bytes > max_kept_bytes)) {
    if (segments_[1].start_ns > needed_ns) {
      if (earliest_ns_ == INT64_MIN)
        notify(fmt::format("less is kept than --keep asks for, as that takes over {}",
                           view::format_bytes(max_kept_bytes)));
      earliest_ns_ = std::min(segments_[1].start_ns + needed_before.count(), segments_.back().start_ns);
    }
    bytes -= segments_.front().bytes;
    segments_.pop_front();
  }
  std::erase_if(exits_, [&](const auto& exit) { return exit.second < segments_.front().start_ns; });
}

Result<> FlightRecorder::save_now() {
  if (!segments_.empty()) return save({now_ns_, now_ns_, "as was asked"});
  notify("there is nothing to save: no JVM has been seen");
  return {};
}

Result<> FlightRecorder::save(const Incident& incident) {
  await_saving();
  const fs::path path = stamped(options_.path, incident.time_ns);
  std::erase(saved_, path);
  return start_saving(path, incident.reason, saved_.size() >= options_.max_saves ? saved_.front() : fs::path());
}

// The capture goes on meanwhile: its rings would not outlast a slow disk.
Result<> FlightRecorder::start_saving(const fs::path& path, std::string reason, fs::path replaced) {
  TRY(close_segment());
  const int64_t from_ns = std::max(now_ns_ - options_.keep.count(), earliest_ns_);
  Files files;
  for (const Segment& segment : segments_) files.push_back(segment.file);
  std::set<records::ProcessKey> gone;
  for (const auto& [key, time_ns] : exits_) {
    if (time_ns < from_ns) gone.insert(key);
  }
  saved_.push_back(path);
  saving_ = std::async(std::launch::async, [=, files = std::move(files), reason = std::move(reason),
                                            replaced = std::move(replaced)]() mutable {
    const Result<> written = write_stretch(std::exchange(files, {}), from_ns, gone, path);
    if (written && !replaced.empty()) unlink(replaced.c_str());
    notify(written ? fmt::format("wrote {}, {}", path.string(), reason)
                   : fmt::format("{} is not saved: {}", path.string(), written.error().message));
    return written.has_value();
  });
  return {};
}

void FlightRecorder::await_saving() {
  if (!saving_.valid()) return;
  if (!saving_.get()) {
    ++failures_;
    saved_.pop_back();
  } else if (saved_.size() > options_.max_saves) {
    saved_.pop_front();
  }
}

Result<> FlightRecorder::finish() {
  if (pending_) TRY(save(*std::exchange(pending_, std::nullopt)));
  await_saving();
  TRY(start_saving(options_.path,
                   fmt::format("with the last {} at most", view::format_duration(options_.keep.count()))));
  await_saving();
  return failures_ == 0 ? Result<>() : fail("{} of the recordings could not be written", failures_);
}

}  // namespace jvmscope::cli
