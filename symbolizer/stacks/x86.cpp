#include "symbolizer/stacks/x86.hpp"

#include <Zydis/Decoder.h>

#include <algorithm>
#include <array>
#include <string_view>

namespace jvmscope::symbolizer::x86 {
namespace {

using namespace std::string_view_literals;

constexpr auto push_fp = "\x55"sv;
constexpr auto pop_fp = "\x5D"sv;
constexpr auto ret = "\xC3"sv;
constexpr auto set_fp = "\x48\x8B\xEC"sv;
constexpr std::array grow_stack{"\x48\x83\xEC"sv, "\x48\x81\xEC"sv};
constexpr std::array store_fp{"\x48\x89\x6C\x24"sv, "\x48\x89\xAC\x24"sv};

struct Instruction {
  std::string_view start;
  size_t length;
};

// What lies between the removal of a frame and its `ret`: the safepoint poll, in the forms that it has had.
constexpr std::array<Instruction, 11> return_poll{{
    {"\x85\x05", 6},      // test [rip + page], eax
    {"\x49\xBA", 10},     // mov r10, page
    {"\x4D\x8B\x57", 4},  // mov r10, [r15 + page]
    {"\x4D\x8B\x97", 7},
    {"\x41\x85\x02", 3},  // test [r10], eax
    {"\x49\x3B\x67", 4},  // cmp rsp, [r15 + watermark]
    {"\x49\x3B\xA7", 7},
    {"\x0F\x87", 6},          // ja
    {"\x49\x83\x7F\x08", 5},  // cmp [r15 + pending exception], 0
    {"\x49\x81\x7F\x08", 8},
    {"\x0F\x85", 6},  // jne
}};

std::string_view as_text(std::span<const uint8_t> code) {
  return {reinterpret_cast<const char*>(code.data()), code.size()};
}

}  // namespace

FrameShape shape_in_prologue(std::span<const uint8_t> done, std::span<const uint8_t> next) {
  const std::string_view before = as_text(done);
  const auto was_run = [&](std::string_view start) { return before.find(start) != std::string_view::npos; };
  const auto is_next = [&](std::string_view start) { return as_text(next).starts_with(start); };
  if (std::ranges::any_of(store_fp, is_next)) return FrameShape::unlinked;
  if (std::ranges::any_of(grow_stack, was_run) || std::ranges::any_of(store_fp, was_run)) return FrameShape::whole;
  return before.ends_with(push_fp) || before.ends_with(set_fp) ? FrameShape::link : FrameShape::bare;
}

FrameShape shape_in_body(std::span<const uint8_t> next) {
  std::string_view code = as_text(next);
  if (code.starts_with(pop_fp)) return FrameShape::link;
  while (!code.starts_with(ret)) {
    const auto* known = std::ranges::find_if(return_poll, [&](const auto& one) { return code.starts_with(one.start); });
    if (known == return_poll.end() || known->length > code.size()) return FrameShape::whole;
    code.remove_prefix(known->length);
  }
  return FrameShape::bare;
}

std::optional<Step> decode_step(std::span<const uint8_t> code) {
  ZydisDecoder decoder;
  ZydisDecodedInstruction instruction;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  if (ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &instruction))) {
    return std::nullopt;
  }
  const ZydisInstructionCategory category = instruction.meta.category;
  const bool jumps = category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
  if (category == ZYDIS_CATEGORY_RET || (jumps && !instruction.raw.imm[0].is_relative)) return std::nullopt;
  return Step{instruction.length, jumps ? instruction.raw.imm[0].value.s : 0, category == ZYDIS_CATEGORY_COND_BR};
}

bool ends_with_call(std::span<const uint8_t> code) {
  const size_t size = code.size();
  const bool direct = size >= 5 && code[size - 5] == 0xE8;
  const bool through_register = size >= 2 && code[size - 2] == 0xFF && (code[size - 1] & 0xF8) == 0xD0;
  return direct || through_register;
}

}  // namespace jvmscope::symbolizer::x86
