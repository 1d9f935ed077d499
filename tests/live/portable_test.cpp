// The tarball's program, as far as it can be judged without another host. scripts/test-packages does the rest.
#include <gmock/gmock.h>

#include <sstream>

#include "tests/support/child.hpp"

namespace jvmscope::tests {
namespace {

std::string portable_program() {
  return std::filesystem::path(jvmscope({}).front()).parent_path() / "deploy/portable/jvmscope";
}

TEST(PortableProgram, AsksForNoGlibcLaterThanThatOfRhel9) {
  const std::string prefix = "GLIBC_2.";
  std::istringstream words(run({"objdump", "--private-headers", portable_program()}).out);
  int latest = 0;
  for (std::string word; words >> word;) {
    if (word.starts_with(prefix)) latest = std::max(latest, std::stoi(word.substr(prefix.size())));
  }
  EXPECT_EQ(latest, 34);
}

// A wrong option is thrown, and so takes the unwinder through the stand-in for glibc's _dl_find_object.
TEST(PortableProgram, CatchesAnException) {
  const Outcome outcome = run({portable_program(), "top", "-d", "soon"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_EQ(outcome.err, run(jvmscope({"top", "-d", "soon"})).err);
}

}  // namespace
}  // namespace jvmscope::tests
