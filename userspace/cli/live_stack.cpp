#include "userspace/cli/live_stack.hpp"

#include "userspace/capture/sampling/thread_dumper.hpp"
#include "userspace/render/terminal_text.hpp"
#include "userspace/view/dump_tables.hpp"

namespace jvmscope::cli {
namespace {

using Dumpers = std::map<Pid, std::unique_ptr<capture::ThreadDumper>>;

Result<std::vector<std::string>> read_stack(Dumpers& dumpers, Pid pid, Tid tid) {
  auto& dumper = dumpers[pid];
  if (!dumper) dumper = TRY(capture::ThreadDumper::attach(pid));
  const records::ThreadDump dump = TRY(dumper->dump({.native = true, .only = tid}));
  if (dump.threads().empty()) return fail("the thread has exited");
  std::vector<std::string> lines;
  for (const view::DumpLine& line : view::thread_lines(dump, false)) {
    lines.push_back((line.indented ? "      " : "") + render::printable(line.text));
  }
  return lines;
}

}  // namespace

render::TopScreen::StackReader live_stack_reader() {
  return [dumpers = std::make_shared<Dumpers>()](int32_t pid, int32_t tid) {
    auto lines = read_stack(*dumpers, Pid{pid}, Tid{tid});
    return lines ? *std::move(lines) : std::vector{render::printable(lines.error().message)};
  };
}

}  // namespace jvmscope::cli
