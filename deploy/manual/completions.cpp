// File names are left to each shell's own completion, which quotes them. These scripts never read or expand one.
#include <fmt/format.h>

#include <algorithm>

#include "deploy/manual/manual.hpp"

namespace jvmscope::manual {
namespace {

bool takes_file(const cli::OptionHelp& option) {
  return option.value_name == "FILE";
}

bool needs_value(const cli::OptionHelp& option) {
  return !option.value_name.empty() && !option.value_name.starts_with('[');
}

/// The values of an option, if its help lists them all, with spaces between them.
std::string choices(const cli::OptionHelp& option) {
  std::string list = option.value_name == "FORMAT"                      ? option.text
                     : option.value_name.find('|') != std::string::npos ? option.value_name
                                                                        : "";
  std::erase(list, ',');
  std::ranges::replace(list, '|', ' ');
  return list;
}

bool takes_jvms(const cli::Help& command) {
  return command.operands && (command.operands->value_name == "SOURCE" || command.operands->value_name == "JVM");
}

bool takes_files(const cli::Help& command) {
  return command.operands && command.operands->value_name != "JVM";
}

/// One word of a shell.
std::string in_quotes(std::string_view text) {
  std::string word = "'";
  for (const char c : text) c == '\'' ? word += "'\\''" : word += c;
  return word + "'";
}

constexpr std::string_view bash_script = R"sh(# bash completion for jvmscope

_jvmscope() {{
  local current=$2 previous=$3 options='' words='' jvms='' files='' i
  COMPREPLY=()
  for ((i = 2; i < COMP_CWORD; i++)); do
    [[ ${{COMP_WORDS[i]}} == -- ]] || continue
    if declare -F _command_offset >/dev/null; then _command_offset $((i + 1)); else compopt -o default; fi
    return
  done
  # bash splits --format=json into three words.
  [[ $previous != = ]] || previous=${{COMP_WORDS[COMP_CWORD - 2]}}

  if ((COMP_CWORD == 1)); then
    options='{options}' words='{commands}'
  else
    case ${{COMP_WORDS[1]}} in
{cases}    esac
  fi

  [[ -z $jvms ]] || words=$(pgrep -x java 2>/dev/null)
  [[ $current != -* ]] || words=$options
  [[ -z $files ]] || compopt -o default
  local IFS=$' \n'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}}

complete -F _jvmscope jvmscope
)sh";

std::string option_names(const cli::Help& help) {
  std::vector<std::string> names;
  for (const cli::OptionHelp& option : help.options)
    names.insert(names.end(), option.names.begin(), option.names.end());
  return fmt::to_string(fmt::join(names, " "));
}

std::string bash_case(const cli::Help& command) {
  std::string text = fmt::format("      {})\n        case $previous in\n", command.name);
  for (const cli::OptionHelp& option : command.options) {
    if (!needs_value(option)) continue;
    text += fmt::format("          {}) {} ;;\n", fmt::join(option.names, " | "),
                        takes_file(option) ? "files=yes" : "words=" + in_quotes(choices(option)));
  }
  return text + fmt::format("          *) options='{}'{}{} ;;\n        esac\n        ;;\n", option_names(command),
                            takes_jvms(command) ? " jvms=yes" : "", takes_files(command) ? " files=yes" : "");
}

constexpr std::string_view zsh_script = R"sh(#compdef jvmscope

_jvmscope_jvms() {{
  local -a pids=(${{(f)"$(pgrep -x java 2>/dev/null)"}}) expl
  _wanted processes expl JVM compadd -a pids
}}

_jvmscope_sources() {{
  _alternative processes:JVM:_jvmscope_jvms files:file:_files
}}

_jvmscope() {{
  local dashes=${{words[(i)--]}}
  if ((dashes < CURRENT)); then
    shift $dashes words
    ((CURRENT -= dashes))
    _normal
    return
  fi

  if ((CURRENT == 2)); then
    local -a commands=({commands}
    )
    _arguments{options} \
      '1:command:{{_describe command commands}}'
    return
  fi

  shift words
  ((CURRENT--))
  case $words[1] in
{cases}  esac
}}

_jvmscope "$@"
)sh";

/// Text within a specification of _arguments.
std::string zsh_text(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\[]:").find(c) != std::string_view::npos) result += '\\';
    result += c;
  }
  return result;
}

std::string zsh_options(const cli::Help& help) {
  std::string text;
  for (const cli::OptionHelp& option : help.options) {
    const std::string list = choices(option);
    const std::string action = takes_file(option) ? "_files" : list.empty() ? " " : "(" + list + ")";
    const std::string value = needs_value(option) ? fmt::format(":{}:{}", zsh_text(option.value_name), action) : "";
    for (const std::string& name : option.names) {
      const char* joint = value.empty() ? "" : name.starts_with("--") ? "=" : "+";
      text += " \\\n      " + in_quotes(fmt::format("*{}{}[{}]{}", name, joint, zsh_text(option.text), value));
    }
  }
  return text;
}

std::string zsh_case(const cli::Help& command) {
  const char* action = !takes_jvms(command) ? "_files" : takes_files(command) ? "_jvmscope_sources" : "_jvmscope_jvms";
  const std::string operands =
      command.operands
          ? " \\\n      " + in_quotes(fmt::format("*:{}:{}", zsh_text(command.operands->value_name), action))
          : "";
  return fmt::format("    {}) _arguments -s{}{} ;;\n", command.name, zsh_options(command), operands);
}

}  // namespace

std::string bash_completion(const cli::Help& program) {
  std::vector<std::string> commands;
  std::string cases;
  for (const cli::Help& command : program.commands) {
    commands.push_back(command.name);
    cases += bash_case(command);
  }
  return fmt::format(bash_script, fmt::arg("options", option_names(program)),
                     fmt::arg("commands", fmt::join(commands, " ")), fmt::arg("cases", cases));
}

std::string zsh_completion(const cli::Help& program) {
  std::string commands;
  std::string cases;
  for (const cli::Help& command : program.commands) {
    commands += "\n      " + in_quotes(command.name + ":" + command.summary);
    cases += zsh_case(command);
  }
  return fmt::format(zsh_script, fmt::arg("options", zsh_options(program)), fmt::arg("commands", commands),
                     fmt::arg("cases", cases));
}

}  // namespace jvmscope::manual
