#include <fmt/format.h>

#include <sstream>

#include "deploy/manual/manual.hpp"

namespace jvmscope::manual {
namespace {

constexpr std::string_view page = R"(.TH JVMSCOPE 1 "" "jvmscope {version}" "User Commands"
.nh
.ad l
.SH NAME
jvmscope \- system-level profiler for JVMs
.SH SYNOPSIS
.B jvmscope
.I COMMAND
.RI [ SOURCE ]
.RI [ options ]
.RB [ \-\-
.IR "command to launch" ]
.SH DESCRIPTION
{summary}
.PP
A running JVM needs root, or the capabilities that
.B jvmscope doctor
names. Recordings, GC logs and heap dumps need neither.
Data goes to standard output, and everything else to standard error.
.SH OPTIONS
{options}.SH COMMANDS
{commands}.SH EXIT STATUS
.TP
.B 0
Done
.TP
.B 1
Failed
.TP
.B 2
Wrong usage
.TP
.B 3
A gate such as \fB\-\-max\-pause\fR was exceeded
.PP
If a launched command fails, its status is passed on instead.
.SH ENVIRONMENT
.TP
.B NO_COLOR
No colour, even on a terminal
.TP
.BR SUDO_UID ", " SUDO_GID
Who owns the output files, and runs a launched command
.SH SEE ALSO
The manual starts at \fIshare/doc/jvmscope/README.md\fR, under the same prefix as the program.
)";

/// Text that roff prints as it is, even at the start of a line.
std::string roff(std::string_view text) {
  std::string result = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\':
        result += "\\e";
        break;
      case '-':
        result += "\\-";
        break;
      case '`':
        result += "\\(ga";
        break;
      case '\'':
        result += "\\(aq";
        break;
      case '"':
        result += "\\(dq";
        break;
      default:
        result += c;
    }
  }
  return result;
}

std::string entry(const cli::OptionHelp& option) {
  std::string tag;
  for (const std::string& name : option.names) tag += fmt::format("{}\\fB{}\\fR", tag.empty() ? "" : ", ", roff(name));
  if (!option.value_name.empty()) tag += fmt::format("{}\\fI{}\\fR", tag.empty() ? "" : " ", roff(option.value_name));
  return fmt::format(".TP\n{}\n{}\n", tag, roff(option.text));
}

std::string entries(const cli::Help& help) {
  std::string text = help.operands ? entry(*help.operands) : "";
  for (const cli::OptionHelp& option : help.options) text += entry(option);
  return text;
}

/// An indented line of a footer is a column's heading, and then what it means.
std::string footer(const cli::Help& command) {
  std::string text;
  std::istringstream lines(command.footer);
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("  ")) {
      text += fmt::format(".PP\n{}\n", roff(line));
      continue;
    }
    constexpr size_t indent = 2;
    constexpr size_t heading_width = 8;
    const size_t gap = std::min(line.find(' ', indent + heading_width), line.size());
    std::string heading = line.substr(indent, gap - indent);
    heading.erase(heading.find_last_not_of(' ') + 1);
    text += fmt::format(".TP 10\n\\fB{}\\fR\n{}\n", roff(heading), roff(line.erase(0, gap + 1)));
  }
  return text;
}

}  // namespace

std::string man_page(const cli::Help& program) {
  std::string commands;
  for (const cli::Help& command : program.commands) {
    commands += fmt::format(".SS jvmscope {}\n{}\n{}{}", command.name, roff(command.summary), entries(command),
                            footer(command));
  }
  return fmt::format(page, fmt::arg("version", JVMSCOPE_VERSION), fmt::arg("summary", roff(program.summary)),
                     fmt::arg("options", entries(program)), fmt::arg("commands", commands));
}

}  // namespace jvmscope::manual
