// The unwinder on memory that was saved from a JVM which has since exited. None of this needs root.
#include <gmock/gmock.h>

#include <random>

#include "symbolizer/kernel_symbols.hpp"
#include "symbolizer/stacks/thread_copy.hpp"
#include "tests/support/jdk.hpp"
#include "tests/support/property.hpp"

namespace jvmscope::symbolizer {
namespace {

using namespace tests;
using testing::ElementsAre;

/// Keeps every page that is read from a process, and serves it again once that is gone.
class SavedMemory final : public Memory {
 public:
  static constexpr uint64_t page_bytes = 4096;

  explicit SavedMemory(Pid pid) : live_(pid) {}

  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override {
    while (!bytes.empty()) {
      const Address start = address - address.value % page_bytes;
      if (!pages.contains(start)) {
        if (!live_) return fail("this page was not saved");
        pages[start] = TRY(live_->read_array<std::byte>(start, page_bytes, page_bytes));
      }
      const size_t size = std::min<size_t>(bytes.size(), start + page_bytes - address);
      std::memcpy(bytes.data(), &pages[start][address - start], size);
      bytes = bytes.subspan(size);
      address = address + size;
    }
    return {};
  }

  void let_go() { live_.reset(); }

  mutable std::map<Address, std::vector<std::byte>> pages;

 private:
  std::optional<ProcessMemory> live_;
};

template <class T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(result.error().message);
  return *std::move(result);
}

class SavedJvm : public testing::TestWithParam<Jdk> {
 protected:
  void SetUp() override {
    REQUIRE_JDK(GetParam());
    Child child(GetParam().java({"-Xbatch"}, {"Stuck"}));
    child.await_out("ready\n");
    pid_ = child.pid();
    memory_.emplace(pid_);
    libjvm_.emplace(must(Libjvm::open(pid_, find_libjvm(read_mappings(pid_).value()).value())));
    jvm_.emplace(must(Hotspot::attach(*memory_, *libjvm_)));

    const auto unwinder = new_unwinder();
    ThreadCopier copier(*memory_, *jvm_, *unwinder, must(Locks::create(*memory_, *jvm_)));
    for (const Address thread : must(jvm_->threads().list())) {
      if (jvm_->threads().name(must(jvm_->threads().object(thread))) != "compiled") continue;
      snapshot_ = must(copier.copy(thread, {}, Clock::now()));
      stack_.assign(snapshot_.stack.bytes.begin(), snapshot_.stack.bytes.end());
      snapshot_.stack.bytes = stack_;
    }
    unwind(*unwinder, Clock::now());
    memory_->let_go();
  }

  std::unique_ptr<Unwinder> new_unwinder() { return must(Unwinder::create(pid_, *memory_, *libjvm_, *jvm_)); }

  std::vector<Frame> unwind(Unwinder& unwinder, Clock::time_point time) {
    snapshot_.time = time;
    Stack stack;
    unwinder.unwind(snapshot_, {.native = false}, stack);
    std::vector<Frame> frames;
    frames.reserve(stack.frames.size());
    for (const FrameId frame : stack.frames) frames.push_back(unwinder.frames()[frame]);
    return frames;
  }

  std::vector<Frame> unwind() {
    const auto unwinder = new_unwinder();
    return unwind(*unwinder, Clock::now());
  }

  Pid pid_{};
  std::optional<SavedMemory> memory_;
  std::optional<Libjvm> libjvm_;
  std::optional<Hotspot> jvm_;
  std::vector<std::byte> stack_;
  Snapshot snapshot_;
};

INSTANTIATE_TEST_SUITE_P(On, SavedJvm, testing::ValuesIn(all_jdks), testing::PrintToStringParamName());

TEST_P(SavedJvm, GivesInterpretedCompiledAndInlinedFramesWithTheirLines) {
  std::vector<std::string> own;
  for (const Frame& frame : unwind()) {
    constexpr std::array kinds{"interpreted", "compiled", "compiled", "inlined"};
    if (frame.file != "Stuck.java" || frame.name.starts_with("Stuck.lambda")) continue;
    own.push_back(fmt::format("{}:{} {}", frame.name, frame.line, kinds.at(static_cast<size_t>(frame.kind))));
  }
  EXPECT_THAT(own,
              ElementsAre("Stuck.parkForEver:97 interpreted", "Stuck.inner:91 inlined", "Stuck.outer:86 compiled"));
  EXPECT_EQ(unwind().back().name, "java.lang.Thread.run");
}

TEST_P(SavedJvm, GivesTheSameFramesAfterForgettingThem) {
  const auto unwinder = new_unwinder();
  const std::vector<Frame> before = unwind(*unwinder, Clock::now());
  const size_t bytes = unwinder->cached_bytes();
  ASSERT_GT(bytes, 1000);
  EXPECT_THAT(before, testing::Contains(unwinder->forget()[0]));
  EXPECT_EQ(unwinder->cached_bytes(), 0);
  EXPECT_EQ(unwind(*unwinder, Clock::now()), before);
  EXPECT_EQ(unwinder->cached_bytes(), bytes);
}

TEST_P(SavedJvm, MarksAStackWhoseCopyEndsEarly) {
  const std::vector<Frame> whole = unwind();
  snapshot_.cut = true;
  for (size_t size = 16; size < stack_.size(); size += 8) {
    snapshot_.stack.bytes = std::span(stack_).first(size);
    std::vector<Frame> frames = unwind();
    if (frames == whole) break;
    ASSERT_EQ(frames.back().name, "[cut]") << size;
    ASSERT_TRUE(std::equal(frames.begin(), frames.end() - 1, whole.begin())) << size;
  }
}

TEST_P(SavedJvm, NamesNothingThatMayHaveBeenReplacedSinceTheSample) {
  const auto unwinder = new_unwinder();
  const auto sampled = Clock::now();
  const VmStructs& structs = jvm_->structs();
  const Address full_collections = *memory_->follow(*structs.address({"Universe::_collectedHeap"})) +
                                   *structs.offset({"CollectedHeap::_total_collections"}) + sizeof(uint32_t);
  const uint64_t within = full_collections.value % SavedMemory::page_bytes;
  memory_->pages.at(full_collections - within)[within] ^= std::byte{1};

  EXPECT_THAT(unwind(*unwinder, sampled), ElementsAre(testing::Field(&Frame::name, "[broken]")));
  EXPECT_EQ(unwind(*unwinder, Clock::now()), unwind());
}

TEST_P(SavedJvm, SurvivesDamageToItsStackRegistersAndMemory) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): a failure must repeat.
  std::vector<std::span<std::byte>> areas;
  for (auto& [start, page] : memory_->pages) areas.insert(areas.end(), {page, stack_});
  const auto any_word = [&] {
    return snapshot_.stack.word(snapshot_.stack.start + random() % (stack_.size() / 8) * 8);
  };

  for (int round = 0; round < 100; ++round) {
    const auto unwinder = new_unwinder();
    std::vector<std::pair<std::byte*, std::byte>> undo;
    for (int i = 0; i < 400; ++i) {
      const std::span area = areas[random() % areas.size()];
      if (area.data() == stack_.data() && i % 20 != 0) continue;
      std::byte& byte = area[random() % area.size()];
      undo.emplace_back(&byte, std::exchange(byte, static_cast<std::byte>(random())));
    }
    snapshot_.top = {snapshot_.stack.start + random() % 64 * 8, snapshot_.anchor.pc + random() % 64, any_word()};
    snapshot_.registers = {any_word(), any_word(), any_word()};
    const std::vector<Frame> frames = unwind(*unwinder, Clock::now());
    ASSERT_THAT(frames.size(), testing::AllOf(testing::Gt(0), testing::Le(max_frames + 1)));
    for (; !undo.empty(); undo.pop_back()) *undo.back().first = undo.back().second;
  }
}

TEST(FrameTables, StopGrowingAtTheirLimitAndKeepWhatTheyHave) {
  FrameTable table;
  const auto frame = [](int number) { return Frame{FrameKind::c2, std::string(4000, 'x'), "", number}; };
  for (int number = 0; number < 20'000; ++number) table.intern(frame(number));
  EXPECT_LT(table.bytes(), max_cache_bytes + 10'000);
  EXPECT_EQ(table[table.intern(frame(7))], frame(7));
  EXPECT_EQ(table[table.intern(frame(19'999))].name, "[unnamed]");
}

TEST(ClassNames, AreSpelledAsInSourceAndAreTheSameInEveryRun) {
  EXPECT_EQ(source_class_name("java/util/Map$Entry"), "java.util.Map$Entry");
  EXPECT_EQ(source_class_name("[[D"), "double[][]");
  EXPECT_EQ(source_class_name("[Ljava/lang/String;"), "java.lang.String[]");
  EXPECT_EQ(source_class_name("a/B$$Lambda$17"), "a.B$$Lambda");
  EXPECT_EQ(source_class_name("a/B$$Lambda$17+0x0000000800c01000"), "a.B$$Lambda");
  EXPECT_EQ(source_class_name("java/lang/invoke/LambdaForm$MH+0x00007f00"), "java.lang.invoke.LambdaForm$MH");
  EXPECT_EQ(source_class_name("a/B$$LambdaMaker"), "a.B$$LambdaMaker");
}

TEST(FunctionNames, LoseTheirParametersAndCloneSuffixes) {
  EXPECT_EQ(function_name("_ZN7Monitor4waitEl.constprop.0"), "Monitor::wait");
  EXPECT_EQ(function_name("_ZNK4TaskclEPFviE"), "Task::operator()");
  EXPECT_EQ(function_name("memcpy@@GLIBC_2.14"), "memcpy");
}

TEST(LineTables, HoldSmallStepsInAByteAndOthersAsSignedNumbers) {
  const std::vector<uint8_t> table{0xFF, 0, 20, 4 << 3 | 1, 0xFF, 6, 3, 0, 0x55};
  std::vector<std::pair<int, int>> lines;
  for (const LineStart& start : decode_line_table(table, false)) lines.emplace_back(start.bci, start.line);
  EXPECT_THAT(lines, ElementsAre(std::pair(0, 10), std::pair(4, 11), std::pair(7, 9)));
  EXPECT_PROPERTY([](const std::vector<uint8_t>& bytes, bool excludes_zero) {
    RC_ASSERT(decode_line_table(bytes, excludes_zero).size() <= bytes.size());
  });
}

TEST(FrameShapes, FollowAPrologueAndAnEpilogueInstructionByInstruction) {
  using enum x86::FrameShape;
  // mov [rsp - 0x14000], eax; push rbp; sub rsp, 0x30; nop
  const std::vector<uint8_t> prologue{0x89, 0x84, 0x24, 0x00, 0xC0, 0xFE, 0xFF, 0x55, 0x48, 0x83, 0xEC, 0x30, 0x90};
  for (const auto& [at, shape] : {std::pair(0, bare), {7, bare}, {8, link}, {12, whole}}) {
    EXPECT_EQ(x86::shape_in_prologue(std::span(prologue).first(at), std::span(prologue).subspan(at)), shape) << at;
  }
  // add rsp, 0x30; pop rbp; cmp rsp, [r15 + 0x28]; ja; ret
  const std::vector<uint8_t> epilogue{0x48, 0x83, 0xC4, 0x30, 0x5D, 0x49, 0x3B, 0x67,
                                      0x28, 0x0F, 0x87, 1,    0,    0,    0,    0xC3};
  for (const auto& [at, shape] : {std::pair(0, whole), {4, link}, {5, bare}, {9, bare}, {15, bare}}) {
    EXPECT_EQ(x86::shape_in_body(std::span(epilogue).subspan(at)), shape) << at;
  }
}

TEST(KernelSymbols, NameTheFunctionThatHoldsAnAddress) {
  KernelSymbols symbols(
      "ffffffff81000100 T schedule\nffffffff81000200 t futex_wait.isra.0\nffffffff81000280 d data\n"
      "ffffffff81000300 t ext4_sync\t[ext4]\n0000000000000000 T hidden\n");
  EXPECT_EQ(symbols.find(0xffffffff810001ff), "schedule");
  EXPECT_EQ(symbols.find(0xffffffff81000290), "futex_wait");
  EXPECT_EQ(symbols.find(0xffffffff81000300), "ext4_sync");
  EXPECT_EQ(symbols.find(0x1000), std::nullopt);
}

}  // namespace
}  // namespace jvmscope::symbolizer
