// The symbolizer's own parsers and arithmetic. What it reads of real JVMs is tested live.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include "symbolizer/cheap_probe.hpp"
#include "symbolizer/gauge.hpp"
#include "symbolizer/libjvm.hpp"
#include "symbolizer/objects.hpp"
#include "symbolizer/operations.hpp"
#include "symbolizer/probe_points.hpp"
#include "symbolizer/thread_kind.hpp"
#include "symbolizer/unsigned5.hpp"
#include "tests/support/property.hpp"

namespace jvmscope::symbolizer {
namespace {

const ProcessMemory own_memory{Pid{getpid()}};

Address address_of(const void* object) {
  return {reinterpret_cast<uint64_t>(object)};
}

void encode_unsigned5(uint32_t value, uint32_t bias, std::vector<uint8_t>& bytes) {
  const uint32_t low_codes = 192 - bias;
  for (int i = 0; i < 4 && value >= low_codes; ++i) {
    value -= low_codes;
    bytes.push_back(192 + value % 64);
    value /= 64;
  }
  bytes.push_back(value + bias);
}

TEST(Unsigned5, DecodesWhatWasEncodedAndNoMore) {
  EXPECT_PROPERTY([](const std::vector<uint32_t>& values, bool excludes_zero) {
    std::vector<uint8_t> bytes;
    for (const uint32_t value : values) encode_unsigned5(value, excludes_zero ? 1 : 0, bytes);
    Unsigned5Reader reader(bytes, excludes_zero);
    for (const uint32_t value : values) RC_ASSERT(reader.next().value() == value);
    RC_ASSERT(!reader.next());
  });
}

TEST(Memory, AStringMayEndRightBeforeAnUnmappedPageButAReadMayNotCrossIntoIt) {
  auto* pages = static_cast<char*>(mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  mprotect(pages + 4096, 4096, PROT_NONE);
  std::memcpy(pages + 4091, "last", 5);
  const CachedMemory cached(own_memory);
  for (const Memory* memory : std::initializer_list<const Memory*>{&own_memory, &cached}) {
    EXPECT_EQ(memory->read_string(address_of(pages + 4091)), "last");
    EXPECT_EQ(memory->read_string(address_of(pages + 4091), 2), "la");
    EXPECT_FALSE(memory->read<uint64_t>(address_of(pages + 4091)));
    EXPECT_FALSE(memory->read_array<char>(address_of(pages), 100, 99));
  }
  munmap(pages, 8192);
}

TEST(Gauge, IsUnknownIfAnyPartIsOrIfItComesOutNegative) {
  const std::array<uint64_t, 2> words{100, 30};
  const Gauge top = Gauge::word(address_of(words.data()));
  const Gauge bottom = Gauge::word(address_of(&words[1]));
  EXPECT_EQ(((top - bottom) * 8).read(own_memory), 560);
  EXPECT_EQ((bottom - top).read(own_memory), std::nullopt);
  EXPECT_EQ((top + Gauge()).read(own_memory), std::nullopt);
  EXPECT_EQ((top + Gauge::word({8})).read(own_memory), std::nullopt);
}

TEST(Strings, AreValidUtf8WhateverJavaHeld) {
  EXPECT_EQ(decode_string("gr\xF6\xDF", false), "größ");
  EXPECT_EQ(decode_string({"\x3D\xD8\x00\xDE", 4}, true), "😀");
  EXPECT_EQ(decode_string({"\x3D\xD8\x41\x00", 4}, true), "\uFFFDA");
}

TEST(Mappings, LibjvmIsTheCopyThatIsMappedAsCodeEvenIfDeleted) {
  const auto mappings = parse_mappings(
      "1000-2000 r--p 00000000 fe:00 7 /backup/libjvm.so\n"
      "2000-3000 rw-p 00000000 00:00 0 \n"
      "5000-6000 r--p 00000000 fe:00 9          /opt/my jdk/libjvm.so (deleted)\n"
      "6000-9000 r-xp 00001000 fe:00 9          /opt/my jdk/libjvm.so (deleted)\n"
      "a000-b000 rw-p 00000000 00:00 0          [stack]\n");
  ASSERT_EQ(mappings.size(), 3);
  EXPECT_EQ(find_libjvm(mappings).value().start.value, 0x5000);
  EXPECT_EQ(find_libjvm(mappings).value().path, "/opt/my jdk/libjvm.so");
  EXPECT_FALSE(find_libjvm(std::span(mappings).first(1)));
}

TEST(UsdtOperands, AreRegistersOrMemoryAndAnythingElseIsRefused) {
  EXPECT_EQ(parse_first_operand("8@%r12 -4@%eax"), (Operand{"r12"}));
  EXPECT_EQ(parse_first_operand("8@-176(%rbp) 8@%r12"), (Operand{"rbp", -176}));
  EXPECT_EQ(parse_first_operand("8@(%rax)"), (Operand{"rax", 0}));
  for (const char* other : {"", "8@", "8@)", "4@%eax", "8@$1", "8@name(%rip)", "8@16(%rip)", "8@8(%rax,%rbx,8)"}) {
    EXPECT_EQ(parse_first_operand(other), std::nullopt) << other;
  }
}

TEST(CheapProbes, LieOnTheFirstEmulatedInstructionThatStillHasTheArgument) {
  const auto offset = [](std::vector<uint8_t> code, std::string_view kept) {
    return cheapest_probe_offset(code, kept);
  };
  EXPECT_EQ(offset({0xF3, 0x0F, 0x1E, 0xFA, 0x55, 0xC3}, "rdi"), 4);     // endbr64; push %rbp; ret
  const std::vector<uint8_t> loads{0x8B, 0x7F, 0x48, 0x74, 0x00, 0xC3};  // mov 0x48(%rdi),%edi; je +0; ret
  EXPECT_EQ(offset(loads, "rsi"), 3);
  EXPECT_EQ(offset(loads, "rdi"), 0);
  EXPECT_EQ(offset({0x31, 0xC0, 0xFF, 0xC8, 0x75, 0xFC, 0xC3}, ""), 0);  // xor; loop: dec; jne loop; ret
  EXPECT_EQ(offset({0x31, 0xC0, 0xC3, 0x55}, ""), 0);                    // xor; ret; push %rbp
}

TEST(Operations, ThePauseIsWhatWasDoneAndNotWhatWasAskedFor) {
  const auto name = [](std::vector<std::string_view> operations, CollectionCounts counts) {
    const auto pause = classify_pause(operations, counts);
    return pause ? fmt::format("{} by {}", pause->name, pause->operation) : "none";
  };
  EXPECT_EQ(name({"GenCollectForAllocation"}, {.any = true, .young = true, .full = true}),
            "Full by GenCollectForAllocation");
  EXPECT_EQ(name({"GenCollectForAllocation"}, {.any = false}), "none");
  EXPECT_EQ(name({"HeapDumper"}, {.any = true, .full = true}), "Full by HeapDumper");
  EXPECT_EQ(name({"RevokeBias", "G1IncCollectionPause"}, {.any = true, .young = true}),
            "Young by G1IncCollectionPause");
  EXPECT_EQ(name({"CGC_Operation"}, {.any = false}), "Remark by CGC_Operation");
  EXPECT_EQ(name({"CGC_Operation"}, {.any = true}), "Cleanup by CGC_Operation");
  EXPECT_EQ(name({"ThreadDump"}, {.any = std::nullopt}), "none");
}

TEST(ThreadKinds, TheJvmsOwnThreadsGetTheirLongerNames) {
  EXPECT_EQ(identify_internal_thread("G1 Young RemSet", "G1 Young RemSet Sampling").value().name,
            "G1 Young RemSet Sampling");
  EXPECT_EQ(identify_internal_thread("java", "GC task thread#0 (ParallelGC)").value().kind, ThreadKind::gc);
  EXPECT_EQ(identify_internal_thread("VM Periodic Tas", "\x01garbage").value().name, "VM Periodic Task Thread");
  EXPECT_FALSE(identify_internal_thread("pool-1-thread-1", ""));
}

}  // namespace
}  // namespace jvmscope::symbolizer
