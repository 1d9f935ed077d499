#include "userspace/import/log_reader.hpp"

#include <algorithm>

namespace jvmscope::import {
namespace {

using namespace std::string_view_literals;

constexpr size_t head_bytes = 4096;

std::string_view trimmed(std::string_view line) {
  while (!line.empty() && static_cast<unsigned char>(line.back()) <= ' ') line.remove_suffix(1);
  return line;
}

std::string looks_like(std::string_view head) {
  static constexpr std::array<std::pair<std::string_view, std::string_view>, 7> signatures{{
      {"JAVA PROFILE", "a heap dump"},
      {"FLR\0"sv, "a JFR recording"},
      {"\x7F"
       "ELF",
       "a program or a core dump"},
      {"\xCA\xFE\xBA\xBE", "a class file"},
      {"%PDF", "a PDF document"},
      {"\xFF\xFE", "UTF-16 text: convert it with `iconv -f UTF-16 -t UTF-8`"},
      {"\xFE\xFF", "UTF-16 text: convert it with `iconv -f UTF-16 -t UTF-8`"},
  }};
  for (const auto& [signature, kind] : signatures) {
    if (head.starts_with(signature)) return std::string(kind);
  }
  if (head.find('\0') != std::string_view::npos) return "binary data";
  if (contains(head, "Full thread dump")) return "a thread dump";
  if (contains(head, "A fatal error has been detected")) return "a JVM's crash report";
  if (contains(head, " YGC ")) return "the output of jstat";

  head.remove_prefix(std::min(head.find_first_not_of(" \t\r\n"), head.size()));
  const std::string_view kind = head.starts_with('<') ? "XML or HTML" : head.starts_with('{') ? "JSON" : "text";
  std::string first_line;
  set_text(first_line, trimmed(head.substr(0, head.find('\n'))), 80);
  return fmt::format(
      "{} that starts \"{}\". A JVM writes a GC log with -Xlog:gc*:file=gc.log, or up to JDK 8 with -Xloggc:gc.log",
      kind, first_line);
}

}  // namespace

LogReader::LogReader()
    : parsers_{make_unified_parser(timeline_), make_j9_parser(timeline_), make_legacy_parser(timeline_)} {}

void LogReader::start_file(const std::string& name) {
  timeline_.enter_file(name_ = name);
  head_.clear();
  recognised_ = false;
}

Result<> LogReader::feed(std::string_view bytes) {
  if (head_.empty() && bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  head_.append(bytes.substr(0, head_bytes - head_.size()));
  const char line_end = head_.find('\n') == std::string::npos && std::ranges::count(head_, '\r') > 1 ? '\r' : '\n';
  while (!bytes.empty()) {
    // When logrotate truncates a file that the JVM goes on writing, zeros take the place of all that was there.
    if (bytes.front() == '\0' && partial_.empty())
      bytes.remove_prefix(std::min(bytes.find_first_not_of('\0'), bytes.size()));
    const size_t end = bytes.find(line_end);
    if (end != std::string_view::npos && partial_.empty()) {
      read_line(bytes.substr(0, end));
    } else {
      partial_.append(bytes.substr(0, end));
      if (partial_.size() > max_line_bytes) {
        return fail("{}:{}: a line is longer than the limit of {} MB. The file looks like {}", name_,
                    timeline_.line() + 1, max_line_bytes >> 20, looks_like(head_));
      }
      if (end == std::string_view::npos) break;
      read_line(partial_);
      partial_.clear();
    }
    bytes.remove_prefix(end + 1);
  }
  return {};
}

void LogReader::read_line(std::string_view line) {
  timeline_.enter_line();
  // Looking for an envelope costs as much as parsing, so a log that has had none is first tried as it is.
  const bool tried = !wrapped_ && parser_ != nullptr && !line.starts_with('\x1B');
  if (tried && (trimmed(line).empty() || parser_->read(trimmed(line)))) {
    recognised_ = true;
    return;
  }
  const std::string_view inside = envelope_.unwrap(line);
  const bool had_envelope = inside.data() != line.data();
  const std::string_view text = trimmed(inside);
  if (text.empty()) return;
  if ((parser_ != nullptr && (had_envelope || !tried) && parser_->read(text)) || offer_to_others(text)) {
    recognised_ = true;
    wrapped_ |= had_envelope;
  }
}

bool LogReader::offer_to_others(std::string_view line) {
  for (const auto& parser : parsers_) {
    if (parser.get() == parser_ || !parser->read(line)) continue;
    parser_ = parser.get();
    return true;
  }
  return false;
}

void LogReader::end_file() {
  if (!partial_.empty()) read_line(partial_);
  partial_.clear();
  wrapped_ = false;
  parser_ = nullptr;
}

void LogReader::finish() {
  for (const auto& parser : parsers_) parser->finish();
  timeline_.finish();
}

std::string LogReader::describe_file() const {
  if (head_.empty()) return fmt::format("{} holds no GC record: it is empty", name_);
  if (timeline_.misread().count() > 0) {
    return fmt::format(
        "{} holds no GC record that could be read. The first GC line that was cut off or not understood is {}", name_,
        timeline_.misread().first());
  }
  if (recognised_)
    return fmt::format(
        "{} holds no GC record: it is a JVM's log, but the JVM had not collected yet or did not log the tag gc", name_);
  return fmt::format("{} holds no GC record: it looks like {}", name_, looks_like(head_));
}

}  // namespace jvmscope::import
