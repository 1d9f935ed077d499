#include "userspace/import/gc_log_source.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include "userspace/import/growing_file.hpp"
#include "userspace/import/log_reader.hpp"
#include "userspace/import/packed_file.hpp"

namespace jvmscope::import {
namespace {

// Members out of order are reached by unpacking the archive again from its start.
constexpr int max_members = 1000;

/// One log: a file, or a member of an archive.
struct Part {
  std::string path;
  std::optional<int> member{};  // Nothing for all of them in turn, where the file can be read only once.
  Stamp first{};
  size_t position = 0;
};

Result<Stamp> read_first_stamp(PackedFile& file) {
  const records::Sink ignore = [](const records::Record&) {};
  LogReader reader;
  reader.timeline().connect(ignore);
  reader.start_file(file.member_name());
  for (std::string_view bytes; reader.timeline().first_stamp().empty() && reader.timeline().gc_records() < 16 &&
                               !(bytes = TRY(file.read())).empty();) {
    if (!reader.feed(bytes)) break;
  }
  reader.end_file();
  return reader.timeline().first_stamp();
}

Result<std::deque<Part>> list_parts(const std::vector<std::string>& paths) {
  std::deque<Part> parts;
  std::set<std::pair<dev_t, ino_t>> seen;  // Two patterns that overlap name a file twice.
  for (const std::string& path : paths) {
    struct stat status{};
    if (path == "-" || stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) {
      if (path != "-" && !S_ISFIFO(status.st_mode)) TRY(open_log(path));
      parts.push_back({path});
      continue;
    }
    if (!seen.emplace(status.st_dev, status.st_ino).second) continue;
    const auto file = TRY(PackedFile::open(path));
    while (TRY(file->next_member())) {
      if (file->member_index() >= max_members)
        return fail("{} holds more than {} files: unpack the logs first", path, max_members);
      const Stamp first = TRY(read_first_stamp(*file));
      parts.push_back({path, file->member_index(), first});
      if (!file->is_archive()) break;
    }
    if (parts.empty() || parts.back().path != path) parts.push_back({path});
  }
  // Files with dates come first, and those without any stamp last, as they were named: a new file is still empty.
  for (size_t i = 0; i < parts.size(); ++i) parts[i].position = i;
  std::ranges::sort(parts, {}, [](const Part& part) {
    return std::tuple(part.first.date_ns.value_or(INT64_MAX), part.first.uptime_ns.value_or(INT64_MAX), part.position);
  });
  return parts;
}

class GcLogSource final : public records::Source {
 public:
  GcLogSource(std::deque<Part> parts, std::optional<std::string> followed)
      : parts_(std::move(parts)), followed_(std::move(followed)) {}

  Result<bool> read(const records::Sink& sink) override {
    reader_.timeline().connect(sink);
    if (!stopped_) {
      if (in_member_ || TRY(enter_next_member())) return read_member();
      if (followed_ && TRY(read_followed())) return true;
    }
    // What was read of a line so far is not a line that was cut off.
    if (!stopped_) reader_.end_file();
    const bool found_nothing = reader_.timeline().gc_records() == 0;
    if (found_nothing && !(stopped_ && reader_.file_is_plausible())) return fail("{}", reader_.describe_file());
    reader_.finish();
    return false;
  }

  void stop() override { stopped_ = true; }

 private:
  Result<bool> enter_next_member() {
    for (; !parts_.empty(); parts_.pop_front()) {
      const Part& part = parts_.front();
      if (!file_ || open_path_ != part.path || (part.member && *part.member <= file_->member_index())) {
        file_ = TRY(PackedFile::open(open_path_ = part.path));
        reader_.start_file(part.path == "-" ? "the standard input" : part.path);
      }
      while (TRY(file_->next_member())) {
        if (part.member && *part.member != file_->member_index()) continue;
        reader_.start_file(file_->member_name());
        if (part.member) parts_.pop_front();
        return in_member_ = true;
      }
    }
    return false;
  }

  Result<bool> read_member() {
    const std::string_view bytes = TRY(file_->read());
    TRY(reader_.feed(bytes));
    if (!bytes.empty()) return true;
    in_member_ = false;
    reader_.end_file();
    if (file_->was_cut_off()) reader_.timeline().not_understood("the compressed data is cut off here");
    if (reader_.file_is_plausible()) return true;
    if (!file_->is_archive()) return fail("{}", reader_.describe_file());
    reader_.timeline().skip_file(file_->member_name());
    return true;
  }

  Result<bool> read_followed() {
    if (!growing_) {
      growing_ = TRY(GrowingFile::open(*followed_));
      reader_.start_file(*followed_);
    }
    const auto bytes = TRY(growing_->read());
    if (!bytes) return false;
    TRY(reader_.feed(*bytes));
    // The lines that complete a pause follow it at once, so after a silence nothing more needs to be held back.
    idle_reads_ = bytes->empty() ? idle_reads_ + 1 : 0;
    if (idle_reads_ >= 2 && reader_.timeline().gc_records() > 0) reader_.timeline().flush();
    return true;
  }

  std::deque<Part> parts_;
  LogReader reader_;
  std::unique_ptr<PackedFile> file_;
  std::string open_path_;
  bool in_member_ = false;

  std::optional<std::string> followed_;
  std::optional<GrowingFile> growing_;
  int64_t idle_reads_ = 0;
  bool stopped_ = false;
};

}  // namespace

Result<std::unique_ptr<records::Source>> open_gc_logs(const std::vector<std::string>& paths, bool follow) {
  std::deque<Part> parts = TRY(list_parts(paths));
  std::optional<std::string> followed;
  if (follow && !parts.empty()) {
    followed = parts.back().path;
    if (parts.back().member) {
      const auto file = TRY(PackedFile::open(*followed));
      TRY(file->next_member());
      if (file->is_packed())
        return fail_usage("cannot follow {}: it is compressed, so no JVM is writing to it", *followed);
    }
    parts.pop_back();
  }
  return std::make_unique<GcLogSource>(std::move(parts), std::move(followed));
}

}  // namespace jvmscope::import
