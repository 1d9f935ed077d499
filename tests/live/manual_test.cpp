// The man page against what --help prints, and the completions in real shells on a terminal.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/child.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

std::string written(const char* name) {
  return std::filesystem::path(jvmscope({}).front()).parent_path() / "deploy" / name;
}

/// Its words, with one space between them and around them.
std::string squeezed(const std::string& text) {
  std::string result = " ";
  std::istringstream words(text);
  for (std::string word; words >> word;) result += word + " ";
  return result;
}

/// The first word of each entry under a heading of --help.
std::vector<std::string> listed_under(const std::string& heading, const std::string& help) {
  std::vector<std::string> names;
  std::istringstream lines(help.substr(help.find("\n" + heading + "\n") + heading.size() + 2));
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    if (line[2] != ' ') names.push_back(line.substr(2, line.find(' ', 2) - 2));
  }
  return names;
}

TEST(ManPage, HasEveryCommandWithEveryOptionAndGivesNoWarning) {
  const Outcome page = run({"groff", "-k", "-man", "-ww", "-Tutf8", "-P-cbou", written("jvmscope.1")});
  ASSERT_EQ(page.status, 0);
  EXPECT_EQ(page.err, "");

  const std::vector<std::string> commands = listed_under("Commands:", run(jvmscope({"--help"})).out);
  ASSERT_THAT(commands, testing::IsSupersetOf({"top", "doctor"}));
  for (const std::string& command : commands) {
    const size_t start = page.out.find("\n   jvmscope " + command + "\n");
    ASSERT_NE(start, std::string::npos) << command;
    std::string section = squeezed(page.out.substr(start, page.out.find("\n   jvmscope ", start + 1) - start));
    const std::vector<std::string> options = listed_under("Options:", run(jvmscope({command, "--help"})).out);
    EXPECT_GE(options.size(), 3) << command;
    std::erase(section, ',');
    for (std::string names : options) {
      std::ranges::replace(names, ',', ' ');
      EXPECT_THAT(section, HasSubstr(squeezed(names))) << command;
    }
  }
}

class Completion : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string load = GetParam() == "zsh" ? "fpath=(\"$DEPLOY\" $fpath); autoload compinit; compinit -u -D"
                                                 : ". \"$DEPLOY/jvmscope.bash\"";
    shell.send(load + R"(; jvmscope() { printf '%s' GOT:; printf '<%s>' "$@"; echo; }; PS1=READY'>')");
    shell.await_out("READY>");
  }

  /// The arguments that jvmscope gets after these keys and Enter.
  std::string after_typing(const std::string& keys) {
    shell.send("jvmscope " + keys);
    shell.await_out("GOT:<");
    const std::string line = shell.read_line();
    shell.await_out("READY>");
    return "<" + line.substr(0, line.rfind('>') + 1);
  }

  Scratch scratch;
  Child shell{{"env", "-C", scratch.path(), "TERM=dumb", "SHELL=/bin/sh", "HISTFILE=", "INPUTRC=/dev/null",
               "DEPLOY=" + written(""), "script", "-qc", GetParam() == "zsh" ? "exec zsh -f" : "exec bash --norc",
               "/dev/null"}};
};

TEST_P(Completion, KnowsTheCommandsAndTheOptionsAndFormatsOfEach) {
  EXPECT_EQ(after_typing("memb\t"), "<membench>");
  EXPECT_EQ(after_typing("--vers\t"), "<--version>");
  EXPECT_EQ(after_typing("gc --expl\t"), "<gc><--explain>");
  EXPECT_EQ(after_typing("top --expl\t"), "<top><--expl>");
  EXPECT_EQ(after_typing("report --format pf\t"), "<report><--format><pftrace>");
  EXPECT_EQ(after_typing("gc -d 5s --format=js\t"), "<gc><-d><5s><--format=json>");
}

TEST_P(Completion, OffersFilesWhereTheyFitAndTheirNamesStayText) {
  const std::string name = "run $(touch ran) `touch ran` 'a' *;.jvms";
  scratch.write(name, "");
  EXPECT_EQ(after_typing("gc ru\t"), "<gc><" + name + ">");
  EXPECT_EQ(after_typing("diff ru\t ru\t"), "<diff><" + name + "><" + name + ">");
  EXPECT_EQ(after_typing("ps -o ru\t"), "<ps><-o><" + name + ">");
  EXPECT_EQ(after_typing("top --save=ru\t"), "<top><--save=" + name + ">");
  EXPECT_EQ(after_typing("top -- cat ru\t"), "<top><--><cat><" + name + ">");
  EXPECT_EQ(after_typing("top -d ru\t"), "<top><-d><ru>");
  EXPECT_EQ(after_typing("stacks ru\t"), "<stacks><ru>");
  EXPECT_FALSE(std::filesystem::exists(scratch / "ran"));
}

INSTANTIATE_TEST_SUITE_P(In, Completion, testing::Values("bash", "zsh"), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace jvmscope::tests
