// Processes that only pretend to be JVMs. No view may crash, hang or grow, whatever they put in its way.
#include <elf.h>
#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <fstream>
#include <random>

#include "symbolizer/hotspot.hpp"
#include "tests/support/every_view.hpp"
#include "tests/support/frozen_jvm.hpp"
#include "tests/support/linked_jdk.hpp"
#include "tests/support/watch.hpp"

namespace jvmscope::tests {
namespace {

using symbolizer::Address;
using testing::HasSubstr;
using testing::Not;

/// All that the views said. A failure with a message is as good as a result.
std::string survive(const Child& process) {
  const std::vector<Arguments> views{{"stacks", "--native"},
                                     {"profile", "-e", "wall", "-d", "0.15"},
                                     {"alloc", "--heap"},
                                     {"alloc", "-d", "20ms"},
                                     {"report", "-d", "20ms", "-o", "/dev/null", "--format", "html"},
                                     {"cards", "-d", "20ms"},
                                     {"numa", "-d", "20ms"}};
  std::string said;
  for (const Arguments& view : views) {
    const Outcome outcome = run(capped(jvmscope(view + Arguments{process.pid_text()})));
    EXPECT_TRUE(outcome.status == 0 || (outcome.status == 1 && outcome.err.find("jvmscope: ") != std::string::npos))
        << view.front() << " exited with " << outcome.status << ": " << outcome.err;
    said += outcome.out + outcome.err;
  }
  return said;
}

template <class T>
void overwrite(const std::string& path, uint64_t offset, const T& value) {
  const Descriptor file = Descriptor::open(path, O_WRONLY).value();
  ASSERT_EQ(pwrite(file.get(), &value, sizeof value, static_cast<off_t>(offset)), sizeof value);
}

template <class T>
void overwrite(const FrozenJvm& jvm, Address address, const T& value) {
  overwrite("/proc/" + jvm.process().pid_text() + "/mem", address.value, value);
}

class Pretenders : public testing::Test {
 protected:
  void SetUp() override { REQUIRE_ROOT(); }

  Scratch scratch;
};

TEST_F(Pretenders, WithAListOfThreadsThatHasNoEnd) {
  REQUIRE_JDK(Jdk{8});
  const FrozenJvm jvm(Jdk{8}, {});
  const auto hotspot = symbolizer::Hotspot::attach(jvm, jvm.libjvm()).value();
  const std::vector<Address> threads = hotspot.threads().list().value();
  overwrite(jvm, threads.back() + hotspot.structs().offset({"JavaThread::_next"}).value(), threads.front());
  EXPECT_THAT(survive(jvm.process()), HasSubstr("Stuck.main"));
}

TEST_F(Pretenders, WithHugeLengths) {
  const FrozenJvm jvm(default_jdk, {});
  const auto hotspot = symbolizer::Hotspot::attach(jvm, jvm.libjvm()).value();
  const symbolizer::VmStructs& structs = hotspot.structs();
  const symbolizer::Objects& objects = hotspot.objects();
  const std::vector<Address> threads = hotspot.threads().list().value();
  for (const Address thread : threads) {
    const Address name =
        objects.reference(hotspot.threads().object(thread).value() + hotspot.threads().layout().name).value();
    overwrite(jvm, objects.reference(name + objects.layout().string_value).value() + objects.layout().array_length,
              INT32_MAX);
    overwrite(jvm, thread + structs.offset({"JavaThread::_stack_base"}).value(), INT64_MAX);
  }
  survive(jvm.process());
  const Address list = jvm.follow(structs.address({"ThreadsSMRSupport::_java_thread_list"}).value()).value();
  overwrite(jvm, list + structs.offset({"ThreadsList::_length"}).value(), UINT32_MAX);
  survive(jvm.process());
  overwrite(jvm, structs.address({"JVMFlag::numFlags"}).value(), UINT64_MAX);
  EXPECT_THAT(survive(jvm.process()), HasSubstr("claims to have 18446744073709551615 flags"));
}

TEST_F(Pretenders, WithLiesAllThroughWhatIsRead) {
  std::mt19937 random(1);
  for (const auto& [jdk, flags] : varied_jvms()) {
    REQUIRE_JDK(jdk);
    FrozenJvm jvm(jdk, flags);
    ASSERT_GT(read_everything(jvm).value(), 50);
    jvm.stop_learning();
    for (const size_t count : {10, 100}) {
      std::vector<uint8_t> lies(count * FrozenJvm::lie_bytes);
      std::ranges::generate(lies, std::ref(random));
      jvm.lie(lies);
      jvm.write_lies();
      survive(jvm.process());
    }
  }
}

// Had the next program been set-uid, root would have read it at places of the first one's choosing.
TEST_F(Pretenders, ThatGoOnToRunAnotherProgramAreReadNoMore) {
  // With no random addresses, the second JVM's memory makes as much sense as the first's.
  Child process({"setarch", "-R", native_target("embedder"), default_jdk.home() / "lib/server/libjvm.so",
                 default_jdk.java({}, {}).back(), "Churn"});
  process.await_out("ready\n");
  Child record(jvmscope({"record", process.pid_text(), "-i", "20ms", "-o", scratch / "run.jvms"}));
  record.await_err("recording");
  process.signal(SIGUSR1);
  process.await_out("ready\n");
  process.ask("rename");
  process.ask("rest");
  ASSERT_EQ(record.interrupt().status, 0);

  const std::string output = run(jvmscope({"top", scratch / "run.jvms", "--format", "json"})).out;
  EXPECT_THAT(objects_of("jvm", output).back()["limitation"], HasSubstr("now runs another program"));
  EXPECT_TRUE(named(objects_of("thread", output), "rest")["allocated_bytes"].is_null());
  EXPECT_TRUE(objects_of("interval", output).back()["heap"]["used_bytes"].is_null());
  EXPECT_THAT(run({"zstd", "-dc", scratch / "run.jvms"}).out, Not(HasSubstr("Planted")));
}

TEST_F(Pretenders, WithAMalformedLibrary) {
  const std::string library = scratch / "libjvm.so";
  const std::string honest = read_file(native_target("libjvm.so")).value();
  Elf64_Ehdr header{};
  std::memcpy(&header, honest.data(), sizeof header);
  const auto in_section = [&](size_t index, size_t member) {
    return header.e_shoff + index * sizeof(Elf64_Shdr) + member;
  };
  constexpr uint64_t huge = uint64_t{50} << 30;

  const std::map<std::string, std::function<void()>> damage_by_complaint{
      {"not a 64-bit ELF file",
       [&] {
         overwrite(library, offsetof(Elf64_Ehdr, e_shnum), uint16_t{0});  // The count is then in the first section.
         overwrite(library, in_section(0, offsetof(Elf64_Shdr, sh_size)), huge / 100);
       }},
      {"its tables are larger than",
       [&] { overwrite(library, in_section(header.e_shstrndx, offsetof(Elf64_Shdr, sh_size)), huge / 2); }},
      {"tables are larger",
       [&] {
         overwrite(library, in_section(header.e_shstrndx, offsetof(Elf64_Shdr, sh_flags)), uint64_t{SHF_COMPRESSED});
       }},
      {"is not mapped as its segments say", [&] { overwrite(library, offsetof(Elf64_Ehdr, e_phnum), uint16_t{0}); }},
  };
  for (const auto& [complaint, damage] : damage_by_complaint) {
    scratch.write("libjvm.so", honest);
    Child process({native_target("embedder"), library, "", ""});
    process.await_out("ready\n");
    process.signal(SIGSTOP);
    std::filesystem::resize_file(library, huge);  // All a hole, which costs its owner nothing.
    damage();
    EXPECT_THAT(survive(process), HasSubstr(complaint));
  }
}

TEST_F(Pretenders, WithAPipeForItsLibraryAndItsSymbols) {
  const LinkedJdk jdk;
  const std::string symbols = jdk.libjvm() + ".debug";
  std::ofstream(symbols) << "not for long";
  run({"objcopy", "--strip-all", "--remove-section=.gnu_debuglink", jdk.libjvm()});
  run({"objcopy", "--add-gnu-debuglink=" + symbols, jdk.libjvm()});
  Child jvm(Arguments{"unshare", "--mount"} + jdk.java({}, {"Churn"}));
  jvm.await_out("ready\n");
  std::filesystem::remove(symbols);
  ASSERT_EQ(mkfifo(symbols.c_str(), 0644), 0);
  ASSERT_EQ(run({"nsenter", "--mount", "--target", jvm.pid_text(), "mount", "--bind", symbols, jdk.libjvm()}).status,
            0);
  EXPECT_THAT(survive(jvm), HasSubstr("Churn.main"));

  // Only without these capabilities is the library looked for by its path.
  const Outcome outcome = run(capped(Arguments{"setpriv", "--bounding-set=-sys_admin,-checkpoint_restore"} +
                                     jvmscope({"stacks", jvm.pid_text()})));
  EXPECT_THAT(outcome.err, HasSubstr("libjvm.so is not a regular file"));
}

}  // namespace
}  // namespace jvmscope::tests
