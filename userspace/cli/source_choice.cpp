#include "userspace/cli/source_choice.hpp"

#include <cstdio>
#include <cstring>
#include <filesystem>

#include "userspace/cli/values.hpp"
#include "userspace/render/text_printer.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

bool names_a_file(const std::string& word) {
  std::error_code missing;
  // A jar or a folder that happens to lie here is still meant as the name of a JVM.
  const auto status = std::filesystem::status(word, missing);
  return word == "-" || (exists(status) && !is_directory(status) && !word.ends_with(".jar") && !word.ends_with(".war"));
}

Result<Pid> find_by_name(const std::string& part, const Picker& picker) {
  host::JvmList list = host::list_jvms();
  std::erase_if(list.jvms,
                [&](const host::JvmSummary& jvm) { return strcasestr(jvm.main.c_str(), part.c_str()) == nullptr; });
  if (list.jvms.size() == 1) return list.jvms.front().pid;
  if (list.jvms.empty()) {
    const char* advice = list.hidden_processes > 0 && geteuid() != 0
                             ? "run jvmscope with sudo to see those of other users"
                         : part.empty() ? "start one, or launch it with `-- java ...`"
                                        : "`jvmscope ps` lists the JVMs that are running";
    if (part.empty()) return fail("no JVM is running: {}", advice);
    return fail("there is no file {}, and no JVM with that in its main class or jar: {}", part, advice);
  }

  const view::Table table = jvm_table(list.jvms);
  if (!picker) {
    std::string text;
    render::text_printer({})->print(table, text);
    std::fputs(text.c_str(), stderr);
  } else if (const auto row = picker(table)) {
    return list.jvms[*row].pid;
  }
  return fail_usage("{} JVMs {}: give the pid of one", list.jvms.size(), part.empty() ? "are running" : "match");
}

}  // namespace

Result<SourceChoice> choose_source(const std::vector<std::string>& words, const Picker& picker) {
  SourceChoice choice;
  for (const std::string& word : words.empty() ? std::vector<std::string>{""} : words) {
    if (!word.empty() && word.find_first_not_of("0123456789") == std::string::npos) {
      choice.pids.push_back(Pid{static_cast<int32_t>(TRY(parse_count(word)))});
      TRY(host::check_is_jvm(choice.pids.back()));
    } else if (names_a_file(word)) {
      choice.files.push_back(word);
    } else {
      choice.pids.push_back(TRY(find_by_name(word, picker)));
    }
  }
  if (!choice.pids.empty() && !choice.files.empty()) return fail_usage("give either running JVMs or files, not both");
  return choice;
}

view::Table jvm_table(const std::vector<host::JvmSummary>& jvms) {
  std::vector<view::ListedJvm> rows;
  rows.reserve(jvms.size());
  for (const host::JvmSummary& jvm : jvms) {
    rows.push_back({number(jvm.pid), jvm.user, jvm.main, jvm.version, jvm.collector, jvm.resident_bytes,
                    jvm.uptime.count(), jvm.in_container});
  }
  return view::jvm_list(std::move(rows));
}

}  // namespace jvmscope::cli
