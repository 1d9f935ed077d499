#include <gmock/gmock.h>

#include "tests/support/jdk.hpp"
#include "tests/support/scratch.hpp"
#include "userspace/host/cgroup.hpp"
#include "userspace/host/output_file.hpp"
#include "userspace/host/process.hpp"

namespace jvmscope::host {
namespace {

namespace fs = std::filesystem;

TEST(ProcessStat, ACommandMayLookLikeTheFieldsAfterIt) {
  const auto stat = parse_stat("7 (a) Z 1 (b) S 42 7 7 0 -1 0 1 2 3 4 150 50 0 0 20 0 3 0 900 4096 2 0").value();
  EXPECT_EQ(stat.command, "a) Z 1 (b");
  EXPECT_EQ(stat.virtual_bytes, 4096);
  EXPECT_EQ(stat.started, std::chrono::seconds(9));
  EXPECT_FALSE(stat.zombie);
  EXPECT_FALSE(parse_stat("7 (cut) S 42"));
}

TEST(Cgroups, AControllerOfVersion1WinsOverTheUnifiedHierarchy) {
  const std::string cgroups = "3:cpuset:/other\n2:cpu,cpuacct:/docker/abc\n0::/system.slice/app\n";
  const std::string mounts =
      "30 1 0:1 / /sys/fs/cgroup/unified rw shared:1 - cgroup2 cgroup2 rw\n"
      "31 1 0:2 / /sys/fs/cgroup/cpuset rw - cgroup cgroup rw,cpuset\n"
      "32 1 0:3 /docker /sys/fs/cgroup/cpu rw - cgroup cgroup rw,cpu,cpuacct\n";
  EXPECT_EQ(locate_cgroup("cpu", cgroups, mounts).value().mount_point, "/sys/fs/cgroup/cpu");
  EXPECT_EQ(locate_cgroup("memory", cgroups, mounts).value().cgroup, "/system.slice/app");
  EXPECT_FALSE(locate_cgroup("cpu", "2:cpu:/elsewhere\n", mounts));
}

TEST(Cgroups, TheTightestLimitMayBeAnAncestors) {
  const tests::Scratch root;
  fs::create_directories(root / "pod/app");
  root.write("pod/cpu.max", "50000 100000\n");
  root.write("pod/memory.max", "2048\n");
  root.write("pod/app/cpu.max", "max 100000\n");
  root.write("pod/app/memory.max", "max\n");
  root.write("pod/app/memory.high", "1024\n");
  const CgroupPlace place{root.path(), "/", "/pod/app"};
  EXPECT_EQ(read_cpu_quota(place).value().cgroup, "/pod");
  EXPECT_EQ(read_cpu_quota(place).value().value, 0.5);
  EXPECT_EQ(read_memory_limit(place).value().value, 1024);
  EXPECT_FALSE(read_cpu_quota({root.path(), "/", "/"}));
}

TEST(OutputFile, TakesThePlaceOfTheOldOneOnlyWhenPublished) {
  const tests::Scratch scratch;
  const std::string path = scratch.write("out.txt", "old");
  ASSERT_TRUE(OutputFile::create(path).value()->file().write("abandoned"));
  EXPECT_EQ(read_file(path), "old");
  EXPECT_EQ(std::distance(fs::directory_iterator(scratch.path()), {}), 1);

  fs::create_symlink("out.txt", scratch / "own-link");
  const auto output = OutputFile::create(scratch / "own-link").value();
  ASSERT_TRUE(output->file().write("new") && output->publish());
  EXPECT_EQ(read_file(path), "new");
  EXPECT_FALSE(OutputFile::create(scratch.path()));
  EXPECT_FALSE(OutputFile::create(scratch / "missing/out.txt"));
}

TEST(OutputFile, IsNeverReachedThroughAnotherUsersLink) {
  REQUIRE_THAT(geteuid() == 0, "only root can give a link away");
  const tests::Scratch scratch;
  fs::create_symlink(scratch.write("precious", "kept"), scratch / "file");
  fs::create_symlink(scratch.path(), scratch / "folder");
  for (const char* link : {"file", "folder"}) ASSERT_EQ(lchown((scratch / link).c_str(), 65534, 65534), 0);
  for (const char* path : {"file", "folder/precious"}) {
    const auto output = OutputFile::create(scratch / path);
    ASSERT_FALSE(output);
    EXPECT_THAT(output.error().message, testing::HasSubstr("is a symbolic link that belongs to"));
  }
}

}  // namespace
}  // namespace jvmscope::host
