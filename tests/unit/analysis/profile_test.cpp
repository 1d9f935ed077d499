// From sample records to profiles and their formats.
#include <fnmatch.h>
#include <gmock/gmock.h>

#include "tests/support/child.hpp"
#include "tests/support/property.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/analysis/call_tree.hpp"
#include "userspace/analysis/thread_dump.hpp"
#include "userspace/render/profile_formats.hpp"

namespace jvmscope::analysis {
namespace {

using records::Frame;
using testing::HasSubstr;

records::Record dictionary(int64_t generation) {
  records::Record record;
  records::StackDictionary& news = *record.mutable_dictionary();
  news.set_generation(generation);
  for (const auto& [kind, name] : {std::pair(Frame::INTERPRETED, "a.b.Main.main"),
                                   {Frame::C2, "a.b.Main.walk"},
                                   {Frame::INLINED, "a.Odd;\nName.get"},
                                   {Frame::KERNEL, "do_exit"}}) {
    Frame& frame = *news.add_frames();
    frame.set_kind(kind);
    frame.set_name(name);
    frame.set_line(7);
  }
  for (const auto& stack : std::vector<std::vector<uint32_t>>{{1, 1, 0}, {2, 1, 0}, {3, 0}}) {
    news.add_stacks()->mutable_frames()->Add(stack.begin(), stack.end());
  }
  news.add_threads()->set_name("main");
  return record;
}

records::Record samples(int64_t generation, const std::vector<uint32_t>& stacks) {
  records::Record record;
  record.mutable_samples()->set_generation(generation);
  record.mutable_samples()->set_interval(10);
  for (const uint32_t stack : stacks) {
    records::Sample& sample = *record.mutable_samples()->add_samples();
    sample.set_stack(stack);
    sample.set_count(1);
    sample.set_weight(10);
  }
  return record;
}

Profile profile_of(const std::vector<records::Record>& records, const ProfileQuery& query = {}) {
  ProfileBuilder builder(query);
  for (const records::Record& record : records) builder.add(record);
  return builder.finish();
}

Profile usual(const ProfileQuery& query = {}) {
  return profile_of({dictionary(0), samples(0, {0, 0, 1}), dictionary(1), samples(1, {0, 2})}, query);
}

TEST(Profiles, CollapseAsAsyncProfilersDoAndKeepNamesFromBreakingLines) {
  EXPECT_EQ(render::collapsed_stacks(usual(), {}),
            "a/b/Main.main;a/b/Main.walk;a/Odd|\\u000aName.get 1\n"
            "a/b/Main.main;a/b/Main.walk;a/b/Main.walk 3\n"
            "a/b/Main.main;do_exit_[k] 1\n");
  EXPECT_THAT(render::collapsed_stacks(
                  usual(), {.threads = true, .total = true, .annotate = true, .simple = true, .lines = true}),
              HasSubstr("[main tid=0];Main.main:7_[0];Main.walk:7_[j];Main.walk:7_[j] 30\n"));
}

TEST(Profiles, CountARecursiveMethodOnceInAStack) {
  const MethodTotal hottest = method_totals(usual()).front();
  EXPECT_EQ(std::tuple(hottest.name, hottest.self, hottest.total), std::tuple("a.b.Main.walk", 30, 40));
}

TEST(Profiles, ChargeAWaitToItsFirstJavaMethod) {
  Profile profile = profile_of({dictionary(0), samples(0, {2})});
  EXPECT_EQ(method_totals(profile).front().name, "do_exit");
  profile.event = "offcpu";
  EXPECT_EQ(method_totals(profile).front().name, "a.b.Main.main");
}

TEST(Profiles, FormATreeWithTheHeaviestCallFirstAndTheLightestLeftOut) {
  std::vector<std::string> lines;
  for (const CallNode& node : call_tree(usual(), false, 10))
    lines.push_back(fmt::format("{} {}", node.indent, node.total));
  EXPECT_THAT(lines, testing::ElementsAre("0 50", "1 40", "2 30", "2 10", "1 10"));
  EXPECT_EQ(call_tree(usual(), false, 11).size(), 3);
}

TEST(Profiles, AreFilteredByFrameAndThread) {
  ProfileQuery query;
  query.include = {"a/b/*.walk"};
  query.exclude = {"*get"};
  EXPECT_EQ(render::collapsed_stacks(usual(query), {}), "a/b/Main.main;a/b/Main.walk;a/b/Main.walk 3\n");
  query.threads = {"worker-*"};
  EXPECT_TRUE(usual(query).rows.empty());
}

TEST(Profiles, CountTheSamplesWhoseDictionaryWasLostAndRecoverAtTheNext) {
  const Profile profile = profile_of({dictionary(0), samples(1, {0, 1}), dictionary(2), samples(2, {2, 9})});
  EXPECT_EQ(profile.unresolved, 3);
  EXPECT_EQ(render::collapsed_stacks(profile, {}), "a/b/Main.main;do_exit_[k] 1\n");
}

TEST(Profiles, ArePprofThatProtocReads) {
  const tests::Scratch scratch;
  scratch.write("p.proto", R"(syntax = "proto3";
    message Profile { repeated Sample sample = 2; repeated Location location = 4; repeated string string_table = 6; }
    message Sample { repeated uint64 location_id = 1; repeated int64 value = 2; }
    message Location { uint64 id = 1; })");
  scratch.write("p", render::pprof(usual()));
  const tests::Outcome outcome =
      tests::run({"sh", "-c", R"(cd "$0" && protoc --decode=Profile p.proto <p | tr -s ' \n' ' ')", scratch.path()});
  EXPECT_THAT(outcome.out, HasSubstr("sample { location_id: 2 location_id: 2 location_id: 1 value: 3 value: 30 "));
  EXPECT_THAT(outcome.out, HasSubstr(R"(string_table: "" string_table: "cpu" string_table: "nanoseconds")"));
}

TEST(Patterns, MatchAsTheShellsStarDoes) {
  EXPECT_PROPERTY([] {
    const auto pattern = *rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::element('a', 'b', '*')));
    const auto text = *rc::gen::resize(6, rc::gen::container<std::string>(rc::gen::element('a', 'b')));
    RC_ASSERT(matches_pattern(pattern, text) == (fnmatch(pattern.c_str(), text.c_str(), 0) == 0));
  });
}

TEST(Deadlocks, AreTheCyclesWithoutTheThreadsThatQueueBehindThem) {
  records::ThreadDump dump;
  for (const int owner : {1, 2, 3, 1, 5, -1, 7, 6}) {
    records::ThreadDump::Lock& lock = *dump.add_threads()->add_locks();
    dump.mutable_threads()->rbegin()->mutable_identity()->set_tid(dump.threads().size());
    lock.set_relation(records::ThreadDump::Lock::ENTERING);
    if (owner >= 0) lock.set_owner(owner);
  }
  EXPECT_EQ(find_deadlocks(dump), (std::vector<ThreadGroup>{{1, 2, 3}, {6, 7}}));

  records::ThreadDump later = dump;
  later.mutable_threads(7)->clear_locks();
  confirm_deadlocks(dump, later);
  EXPECT_EQ(find_deadlocks(dump), (std::vector<ThreadGroup>{{1, 2, 3}}));
}

}  // namespace
}  // namespace jvmscope::analysis
