#include "userspace/cli/command_line.hpp"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <csignal>
#include <filesystem>

#include "userspace/cli/command.hpp"
#include "userspace/cli/output.hpp"

namespace jvmscope::cli {
namespace {

void add_option(CLI::App& app, const Option& option) {
  const auto take = [option](const std::string& value) {
    if (const auto taken = option.take(value); !taken) {
      // CLI11 itself puts the name in front of an error in a value.
      const std::string name = option.value_name.empty() ? option.names.substr(option.names.rfind(',') + 1) + ": " : "";
      throw CLI::ValidationError(name + taken.error().message);
    }
  };
  CLI::Option* added = option.value_name.empty() ? app.add_flag_callback(
                                                       option.names, [take] { take(""); }, option.help)
                                                 : app.add_option(option.names, option.help)
                                                       ->type_name(option.value_name)
                                                       ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
                                                       ->each(take);
  if (option.help.empty()) added->group("");
}

// What follows such an option is its value, unless that is another option, a pid or a file.
void supply_implied_value(const Option& option, std::vector<std::string>& arguments) {
  for (size_t i = 0; i < arguments.size() && !option.implied_value.empty(); ++i) {
    if (arguments[i] != option.names) continue;
    const std::string next = i + 1 < arguments.size() ? arguments[i + 1] : "";
    std::error_code missing;
    if (next.starts_with('-') || next.find_first_not_of("0123456789") == std::string::npos ||
        std::filesystem::is_regular_file(next, missing)) {
      arguments[i] += "=" + option.implied_value;
    }
  }
}

using Commands = std::map<const CLI::App*, std::unique_ptr<Command>>;

/// Parsing then writes to the commands and to `operands`. Values that `arguments` leaves out are filled in.
Commands declare_commands(CLI::App& app, Operands& operands, std::vector<std::string>& arguments) {
  app.name("jvmscope")->description("A system-level profiler for JVMs: no agent, flag, restart or stop.");
  app.set_version_flag("--version", "jvmscope " JVMSCOPE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("`jvmscope COMMAND --help` describes a command. Start with `sudo jvmscope top`.");

  Commands commands;
  for (const auto make : {top_command, gc_command, cards_command, numa_command, membench_command, stacks_command,
                          profile_command, alloc_command, diff_command, prstat_command, record_command, report_command,
                          serve_command, ps_command, doctor_command}) {
    std::unique_ptr<Command> command = make();
    const Usage usage = command->usage();
    CLI::App* parser =
        app.add_subcommand(usage.name, usage.summary)->footer(CLI::detail::join(usage.footer, "\n"))->group("Commands");
    parser->set_help_flag("--help", "Print this help");
    if (!usage.operands_name.empty())
      parser->add_option(usage.operands_name, operands.words, usage.operands_help)->type_name("");
    for (const Option& option : usage.options) {
      add_option(*parser, option);
      supply_implied_value(option, arguments);
    }
    if (parser->get_option_no_throw("-h") == nullptr) parser->set_help_flag("-h,--help", "Print this help");
    commands.emplace(parser, std::move(command));
  }
  return commands;
}

Help describe(const CLI::App& app) {
  Help help{app.get_name(), app.get_description(), {}, {}, app.get_footer(), {}};
  for (const CLI::Option* option : app.get_options()) {
    if (option->get_group().empty()) continue;
    if (option->get_positional()) {
      help.operands = {{}, option->get_name(true), option->get_description()};
      continue;
    }
    OptionHelp described{{}, option->get_type_name(), option->get_description()};
    for (const std::string& name : option->get_snames()) described.names.push_back("-" + name);
    for (const std::string& name : option->get_lnames()) described.names.push_back("--" + name);
    help.options.push_back(std::move(described));
  }
  for (const CLI::App* command : app.get_subcommands({})) help.commands.push_back(describe(*command));
  return help;
}

}  // namespace

Help describe_command_line() {
  CLI::App app;
  Operands operands;
  std::vector<std::string> no_arguments;
  const Commands commands = declare_commands(app, operands, no_arguments);
  return describe(app);
}

int run_command_line(std::vector<std::string> arguments) {
  std::signal(SIGPIPE, SIG_IGN);  // A closed pipe is an error like any other, and a recording still gets its end.

  Operands operands;
  if (const auto dashes = std::ranges::find(arguments, "--"); dashes != arguments.end()) {
    operands.launch.assign(dashes + 1, arguments.end());
    arguments.erase(dashes, arguments.end());
    if (operands.launch.empty()) return report(fail_usage("-- must be followed by the command to launch").value());
  }

  CLI::App app;
  const Commands commands = declare_commands(app, operands, arguments);
  try {
    std::ranges::reverse(arguments);  // As CLI11 takes them.
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    return report(fail_usage("{} (see --help)", error.what()).value());
  }
  if (app.get_subcommands().empty()) {
    std::cerr << app.help();
    return wrong_usage;
  }
  const Result<int> status = commands.at(app.get_subcommands().front())->run(operands);
  return status ? *status : report(status.error());
}

}  // namespace jvmscope::cli
