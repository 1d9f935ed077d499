#include "tests/support/every_view.hpp"

#include <gmock/gmock.h>

#include <csignal>
#include <list>

#include "tests/support/scratch.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using testing::HasSubstr;

constexpr double planted_bytes = 300 << 20;
constexpr int planted_collections = 3;

void check_threads(const std::string& output) {
  const std::vector<Json> pools = objects_of("pool_summary", output);
  EXPECT_NEAR(named(pools, "main")["allocated_bytes"].get<double>() / planted_bytes, 1, 0.01);
  EXPECT_GT(share_of(named(pools, "Reference Handler"), {"wait"}), 0.5);  // The kernel knows only 15 of its letters.
}

void check_pauses(const std::string& output) {
  const auto is_full = [](const Json& pause) { return pause["name"] == "Full"; };
  EXPECT_EQ(std::ranges::count_if(objects_of("pause", output), is_full), planted_collections);
}

void check_profile(const std::string& output) {
  EXPECT_THAT(Json(objects_of("profile_stack", output)).dump(), HasSubstr("Churn.obey(Churn.java:"));
}

void check_allocations(const std::string& output) {
  EXPECT_NEAR(objects_of("alloc_summary", output).at(0)["bytes"].get<double>() / planted_bytes, 1, 0.01);
  // With so small an eden and so many watchers, much of it is estimated.
  EXPECT_EQ(objects_of("class", output).at(0)["name"], "byte[]");
}

void check_cards(const std::string& output) {
  EXPECT_EQ(objects_of("card_summary", output).size(), 1);
}

void check_placement(const std::string& output) {
  EXPECT_THAT(output, HasSubstr("resident_bytes"));
}

struct LiveView {
  Arguments words;
  void (*check)(const std::string&);
};

const std::vector<LiveView> live_views{
    {{"top"}, check_threads},       {{"gc"}, check_pauses},   {{"profile", "-e", "wall", "-i", "1ms"}, check_profile},
    {{"alloc"}, check_allocations}, {{"cards"}, check_cards}, {{"numa"}, check_placement},
};

}  // namespace

void expect_every_view_to_work(Child& jvm, Pid pid, const Arguments& program) {
  const Arguments source{std::to_string(number(pid)), "--format", "json"};
  const auto output_of = [](const Outcome& outcome) {
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return outcome.out;
  };
  std::list<Child> watches;
  for (const LiveView& view : live_views) watches.emplace_back(program + view.words + source);
  Child report(program + Arguments{"report", source[0], "-o", "-", "--format", "html"});
  Child serve(program + Arguments{"serve", source[0], "--listen", "127.0.0.1:0"});
  for (Child& watch : watches) watch.await_out(R"("type":"jvm")");
  report.await_err("JVM " + source[0]);
  serve.await_err("following JVM " + source[0]);
  serve.await_err("serving");

  EXPECT_THAT(output_of(run(program + Arguments{"stacks"} + source)), HasSubstr("Churn.main(Churn.java:"));
  EXPECT_THAT(output_of(run(program + Arguments{"doctor"} + source)), HasSubstr("HotSpot "));
  EXPECT_THAT(output_of(run(program + Arguments{"ps", "--format", "json"})), HasSubstr("\"pid\":" + source[0] + ","));
  for (int i = 0; i < planted_collections; ++i) {
    jvm.ask("allocate 100");
    jvm.ask("gc");
  }

  for (const Child& watch : watches) kill(number(innermost(watch.pid())), SIGINT);
  for (const LiveView& view : live_views) {
    SCOPED_TRACE(view.words.front());
    view.check(output_of(watches.front().finish()));
    watches.pop_front();
  }
  for (const Child* other : {&report, &serve}) kill(number(innermost(other->pid())), SIGINT);
  EXPECT_THAT(output_of(report.finish()), HasSubstr("Reference Handler"));
  output_of(serve.finish());
  EXPECT_EQ(jvm.ask("gc"), "done");
}

Pid innermost(Pid pid) {
  const std::string children = read_file(fmt::format("/proc/{0}/task/{0}/children", number(pid))).value();
  return children.empty() ? pid : innermost(Pid{std::stoi(children)});
}

Arguments capped(const Arguments& command) {
  // The limit counts the stacks of threads whether or not they are touched.
  return Arguments{"timeout", "--signal=KILL", "30", "prlimit", "--data=800000000", "--stack=1048576"} + command;
}

}  // namespace jvmscope::tests
