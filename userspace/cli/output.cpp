#include "userspace/cli/output.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>

#include "userspace/render/terminal_text.hpp"

namespace jvmscope::cli {
namespace {

constexpr size_t large_buffer_bytes = size_t{64} << 10;

}  // namespace

void notify(std::string_view message) {
  std::fputs(("jvmscope: " + render::printable(message) + '\n').c_str(), stderr);
}

int report(const Error& error) {
  notify(error.message);
  return error.wrong_usage ? wrong_usage : failed;
}

Result<> check_not_an_input(const std::string& output, const std::vector<std::string>& inputs) {
  std::error_code missing;
  for (const std::string& input : inputs) {
    if (std::filesystem::is_regular_file(output, missing) && std::filesystem::equivalent(output, input, missing)) {
      return fail_usage("{} is also an input: write to another file", output);
    }
  }
  return {};
}

void OutputOptions::declare(std::vector<Option>& options) {
  const auto parse_format = [this](const std::string& name) -> Result<std::string> {
    if (std::ranges::find(formats, name) != formats.end()) return name;
    return fail_usage("there is no format \"{}\": choose from {}", name, fmt::join(formats, ", "));
  };
  const auto parse_path = [this](const std::string& text) -> Result<std::string> {
    asks_for_stdout = text == "-";
    return asks_for_stdout ? "" : text;
  };
  options.push_back(
      option("-o,--output", "FILE", "Write to a file, whose extension picks the format", path, parse_path));
  options.push_back(option("--format", "FORMAT", fmt::to_string(fmt::join(formats, ", ")), format, parse_format));
}

std::string OutputOptions::chosen_format() const {
  if (!format.empty()) return format;
  std::string extension = std::filesystem::path(path).extension();
  std::ranges::transform(extension, extension.begin(), [](unsigned char c) { return std::tolower(c); });
  if (extension == ".jsonl" || extension == ".ndjson") return "json";
  const auto named = std::ranges::find(formats, extension.erase(0, 1));
  return named != formats.end() ? *named : "text";
}

bool OutputOptions::is_text_on_terminal() const {
  return path.empty() && chosen_format() == "text" && isatty(STDOUT_FILENO) != 0;
}

Result<Output> Output::open(const OutputOptions& options, std::string_view main_type, render::TextStyle style) {
  if (options.path.ends_with(".jvms"))
    return fail_usage("-o takes the results: keep a recording with --save {}", options.path);
  for (const char* other : {".html", ".htm", ".svg", ".xml", ".jfr", ".pftrace", ".collapsed", ".pprof", ".gz"}) {
    if (options.path.ends_with(other) && options.format.empty() && options.chosen_format() == "text") {
      return fail_usage("this view cannot write {}: its formats are {}", other, fmt::join(options.formats, ", "));
    }
  }
  Output output;
  const std::string format = options.chosen_format();
  style.colour = options.is_text_on_terminal() && render::colour_is_wanted();
  // A format that the command writes itself has no place for any table.
  output.printer_ = format == "json"   ? render::json_printer()
                    : format == "text" ? render::text_printer(style)
                                       : render::csv_printer(format == "csv" ? main_type : "");
  if (options.path.empty()) {
    output.stdout_ = Descriptor(fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
  } else {
    output.file_ = TRY(host::OutputFile::create(options.path));
    output.name_ = options.path;
  }
  return output;
}

void Output::print(const view::Table& table) {
  // CSV has no place for a loss or the JVM's tier, and nobody should miss those.
  const bool must_be_seen = table.type() == "loss" || table.type() == "jvm";
  if (!printer_->print(table, pending_) && must_be_seen) {
    std::string text;
    render::text_printer({})->print(table, text);
    std::fputs(text.c_str(), stderr);
  }
  if (pending_.size() >= large_buffer_bytes) flush();
}

void Output::write(std::string_view bytes) {
  pending_ += bytes;
  if (pending_.size() >= large_buffer_bytes) flush();
}

Result<> Output::flush() {
  if (written_) written_ = (file_ ? file_->file() : stdout_).write(pending_);
  pending_.clear();
  return written_ ? Result<>() : fail("{}: {}", name_, written_.error().message);
}

Result<> Output::finish() {
  TRY(flush());
  return file_ ? file_->publish() : Result<>();
}

}  // namespace jvmscope::cli
