// The full-screen `top`, driven through tmux as a user would drive it.
#include <gmock/gmock.h>

#include <thread>

#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

class TopScreen : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    shop.await_out("ready");
  }
  void TearDown() override { tmux({"kill-server"}); }

  std::string tmux(const Arguments& arguments) {
    return run(Arguments{"tmux", "-u", "-f", "/dev/null", "-S", scratch / "socket"} + arguments).out;
  }
  void press(const Arguments& keys) { tmux(Arguments{"send-keys"} + keys); }

  void start(const std::string& source) {
    tmux({"new-session", "-d", "-x", "130", "-y", "40",
          jvmscope({}).front() + " top -i 200ms " + source + "; echo status $?; cat"});
  }

  /// Returns the screen once `text` is on it, or once it is gone.
  std::string await(const std::string& text, bool present = true) {
    std::string screen;
    for (const auto deadline = std::chrono::steady_clock::now() + 30s; std::chrono::steady_clock::now() < deadline;) {
      screen = tmux({"capture-pane", "-p"});
      if ((screen.find(text) != std::string::npos) == present) return screen;
      std::this_thread::sleep_for(20ms);
    }
    throw std::runtime_error(fmt::format("waited for \"{}\" on\n{}", text, screen));
  }

  Scratch scratch;
  Child shop{default_jdk.java({"-Xmx128m", "-XX:+UseG1GC"}, {"Shop"})};
};

TEST_F(TopScreen, FoldsFiltersSortsPausesResizesAndQuits) {
  start(shop.pid_text());
  EXPECT_THAT(await("http-nio-8080-exec-* (6 threads)"),
              testing::AllOf(HasSubstr("of 128M"), HasSubstr("allocating"), Not(HasSubstr("exec-3"))));
  await("latest: ");

  press({"/", "E", "x", "e", "c", "Enter"});
  await("cache-janitor", false);
  press({"Right"});
  await("  http-nio-8080-exec-3");
  press({"F5", "N"});
  std::string screen = await("(6 threads)", false);
  press({"I", "Z"});
  screen = await("Paused");
  EXPECT_LT(screen.find("exec-6"), screen.find("exec-1"));
  press({"Z", "Escape"});
  await("cache-janitor");

  press({"F1"});
  await("held back by its cgroup's CPU quota");
  press({"q"});
  await("KIND");
  tmux({"resize-window", "-x", "80", "-y", "30"});
  await("KIND", false);
  await("http-nio-8080-exec-6");

  press({"q"});
  await("status 0");
  EXPECT_THAT(tmux({"capture-pane", "-p", "-S", "-100"}), HasSubstr("by pool"));
}

TEST_F(TopScreen, EnterOnAPauseOpensIt) {
  start(shop.pid_text());
  await("latest: ");
  press({"F7"});
  await("VERDICT");
  press({"Enter"});
  EXPECT_THAT(await("reaching the safepoint"), HasSubstr("# running"));
}

TEST_F(TopScreen, OffersAChoiceAmongSeveralJvms) {
  Child second(default_jdk.java({"-Xmx96m"}, {"Shop"}));
  second.await_out("ready");
  start("Shop");
  EXPECT_THAT(await(second.pid_text()), testing::AllOf(HasSubstr("Which JVM?"), HasSubstr(shop.pid_text())));
  press({"q"});
  await("status 2");
}

}  // namespace
}  // namespace jvmscope::tests
