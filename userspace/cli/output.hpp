// Where a command's results go, and in which format. Data goes to stdout or a file, and everything else to stderr.
#pragma once

#include <optional>

#include "userspace/cli/command.hpp"
#include "userspace/host/output_file.hpp"
#include "userspace/render/text_printer.hpp"

namespace jvmscope::cli {

/// Prints a line on stderr.
void notify(std::string_view message);

/// Prints an error, and returns the exit status for it.
int report(const Error& error);

/// Fails if `output` is one of the `inputs`, under whatever name.
Result<> check_not_an_input(const std::string& output, const std::vector<std::string>& inputs);

struct OutputOptions {
  std::string path;
  std::string format;

  /// A command that writes formats of its own adds them here.
  std::vector<std::string> formats{"text", "json", "csv"};

  bool asks_for_stdout = false;  // With `-o -`, which leaves `path` empty.

  void declare(std::vector<Option>& options);

  /// That of --format, or else of the file's extension.
  std::string chosen_format() const;

  bool is_text_on_terminal() const;
};

class Output {
 public:
  /// CSV holds the tables of `main_type`.
  static Result<Output> open(const OutputOptions& options, std::string_view main_type, render::TextStyle style = {});

  void print(const view::Table& table);
  void write(std::string_view bytes);

  /// Fails if anything so far could not be written.
  Result<> flush();

  /// A file gets its name only now, when it is complete.
  Result<> finish();

 private:
  Output() = default;

  std::unique_ptr<render::Printer> printer_;
  std::unique_ptr<host::OutputFile> file_;
  Descriptor stdout_;
  std::string name_ = "the output";
  std::string pending_;
  Result<> written_;
};

}  // namespace jvmscope::cli
