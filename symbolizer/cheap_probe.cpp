#include "symbolizer/cheap_probe.hpp"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <optional>

namespace jvmscope::symbolizer {
namespace {

struct Instruction {
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;

  bool branches() const { return decoded.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE; }
  bool branches_by_offset() const { return branches() && decoded.raw.imm[0].is_relative != 0; }

  bool is_emulated() const {
    const bool pushes_register =
        decoded.mnemonic == ZYDIS_MNEMONIC_PUSH && operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER;
    return pushes_register || branches_by_offset() || (decoded.mnemonic == ZYDIS_MNEMONIC_NOP && decoded.length == 1);
  }

  bool writes(std::string_view name) const {
    return std::ranges::any_of(
        std::span(operands).first(decoded.operand_count), [&](const ZydisDecodedOperand& operand) {
          if (operand.type != ZYDIS_OPERAND_TYPE_REGISTER || (operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE) == 0)
            return false;
          return ZydisRegisterGetString(
                     ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, operand.reg.value)) == name;
        });
  }
};

}  // namespace

size_t cheapest_probe_offset(std::span<const uint8_t> function, std::string_view kept_register) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::optional<size_t> found;
  Instruction instruction{};
  for (size_t offset = 0; offset < function.size() && found != 0; offset += instruction.decoded.length) {
    if (!ZYAN_SUCCESS(ZydisDecoderDecodeFull(&decoder, &function[offset], function.size() - offset,
                                             &instruction.decoded, instruction.operands.data()))) {
      return 0;
    }
    if (!found && instruction.is_emulated()) found = offset;
    if (!found && (instruction.branches() || instruction.writes(kept_register))) return 0;

    // A loop that goes back to it would pass it again.
    const size_t target = offset + instruction.decoded.length + instruction.decoded.raw.imm[0].value.s;
    if (instruction.branches_by_offset() && target <= found) return 0;
  }
  return found.value_or(0);
}

std::vector<size_t> return_offsets(std::span<const uint8_t> function) {
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  std::vector<size_t> offsets;
  ZydisDecodedInstruction instruction{};
  for (size_t at = 0; at < function.size(); at += instruction.length) {
    if (!ZYAN_SUCCESS(
            ZydisDecoderDecodeInstruction(&decoder, nullptr, &function[at], function.size() - at, &instruction)))
      return {};
    if (instruction.mnemonic == ZYDIS_MNEMONIC_RET) offsets.push_back(at);
  }
  return offsets;
}

}  // namespace jvmscope::symbolizer
