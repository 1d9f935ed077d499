#include "userspace/import/envelope.hpp"

#include <rapidjson/memorystream.h>
#include <rapidjson/reader.h>

#include <utility>

namespace jvmscope::import {
namespace {

constexpr char escape = '\x1B';
constexpr size_t longest_prefix = 200;
constexpr size_t longest_joined_line = size_t{1} << 20;

/// "host java[123]: "
bool take_syslog_origin(Scanner& text) {
  Scanner ahead(text.rest().substr(0, longest_prefix));
  const std::string_view host = ahead.take_until(' ');
  const std::string_view program = ahead.take(' ') ? ahead.take_until(' ') : "";
  if (host.empty() || host.ends_with(':') || host.front() == '[' || !program.ends_with(':') || program.front() == '[')
    return false;
  ahead.take(' ');
  text.move_to(ahead.position());
  return true;
}

/// "Jan 02 12:00:00 host java[123]: "
bool take_syslog_prefix(Scanner& text) {
  Scanner ahead = text;
  if (!take_month(ahead) || !ahead.skip_spaces().take_integer() || !ahead.take(' ')) return false;
  ahead.take_until(' ');
  if (!ahead.take(' ') || !take_syslog_origin(ahead)) return false;
  text = ahead;
  return true;
}

/// Picks the line out of a JSON object.
struct MessageFinder : rapidjson::BaseReaderHandler<rapidjson::UTF8<>, MessageFinder> {
  bool Key(const char* name, rapidjson::SizeType size, bool /*copy*/) {
    const std::string_view key(name, size);
    wanted = !message && (key == "log" || key == "MESSAGE" || key == "message");
    from_docker |= key == "stream";
    return true;
  }
  bool String(const char* text, rapidjson::SizeType size, bool /*copy*/) {
    if (std::exchange(wanted, false)) message.emplace(text, size);
    return true;
  }

  bool wanted = false;
  bool from_docker = false;
  std::optional<std::string> message;
};

}  // namespace

std::string_view Envelope::unwrap(std::string_view line) {
  if (line.starts_with("{\"") || line.starts_with("{ \"")) return unwrap_json(line).value_or(line);

  if (line.find(escape) != std::string_view::npos) line = without_colours(line);
  Scanner text(line);
  if (text.sees("[pod/")) text.skip_past("] ");
  // Compose's "web-1  | ". Service wrappers have several such columns.
  if (const std::string_view front = text.rest().substr(0, longest_prefix); front.find('|') != std::string_view::npos) {
    const size_t bar = front.substr(0, front.find_first_of("(<")).rfind(" | ");
    if (bar != std::string_view::npos) text.move_to(text.position() + bar + 3);
  }
  if (take_syslog_prefix(text)) return text.rest();

  // The JVM's own dates are followed by a colon or a bracket.
  Stamp ignored;
  if (Scanner ahead = text;
      text.peek(10) == 'T' && dates_.take_iso(ahead, ignored) && (ahead.take(' ') || ahead.done())) {
    if (ahead.take("stdout ") || ahead.take("stderr ")) {
      const bool last = !ahead.take('P');
      ahead.take('F');
      ahead.take(' ');
      return join(ahead.rest(), last);
    }
    if (contains(ahead.rest().substr(0, longest_prefix), "]: ")) take_syslog_origin(ahead);
    return ahead.rest();
  }
  return text.rest();
}

// Compose colours its prefix, and a saved terminal keeps the codes.
std::string_view Envelope::without_colours(std::string_view line) {
  plain_.clear();
  for (Scanner text(line); !text.done();) {
    plain_.append(text.take_until(escape));
    if (!text.take(escape) || !text.take('[')) continue;
    while (text.take_integer() || text.take(';')) {
    }
    if (!text.take('m')) text.take('K');
  }
  return plain_;
}

std::optional<std::string_view> Envelope::unwrap_json(std::string_view line) {
  rapidjson::MemoryStream bytes(line.data(), line.size());
  MessageFinder found;
  if (!rapidjson::Reader().Parse<rapidjson::kParseIterativeFlag>(bytes, found) || !found.message) return {};
  // Docker keeps the line end, and so shows which pieces are not the last.
  return join(*found.message, found.message->ends_with('\n') || !found.from_docker);
}

std::string_view Envelope::join(std::string_view piece, bool last) {
  if (std::exchange(joined_, last)) pieces_.clear();
  if (pieces_.size() < longest_joined_line) pieces_.append(piece);
  return last ? std::string_view(pieces_) : std::string_view();
}

}  // namespace jvmscope::import
