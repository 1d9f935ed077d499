// Works out what a command's SOURCE names: JVMs, or files.
#pragma once

#include <functional>

#include "userspace/cli/command.hpp"
#include "userspace/host/jvms.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::cli {

/// One of the two is empty.
struct SourceChoice {
  std::vector<Pid> pids;
  std::vector<std::string> files;
};

/// Asks the user for a row of the table. Nothing if they would rather not say.
using Picker = std::function<std::optional<size_t>(const view::Table&)>;

/// A word is a pid, a file, or part of a main class or jar name. With no word, the host's only JVM is meant. Where
/// several JVMs fit and there is no picker, they are listed on stderr.
Result<SourceChoice> choose_source(const std::vector<std::string>& words, const Picker& picker = {});

view::Table jvm_table(const std::vector<host::JvmSummary>& jvms);

}  // namespace jvmscope::cli
