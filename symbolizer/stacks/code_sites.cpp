#include "symbolizer/stacks/code_sites.hpp"

#include <algorithm>

#include "symbolizer/unsigned5.hpp"

namespace jvmscope::symbolizer {
namespace {

constexpr uint64_t max_pc_descs = 1 << 18;
constexpr size_t max_inlining = 256;

// As much code as is looked at on either side of an instruction. A blob's header and tables pad it.
constexpr size_t reach = 32;

/// The first at `pc` or after it.
const PcDesc* note_from(const KnownBlob& blob, Address pc) {
  const auto note = std::ranges::lower_bound(blob.pc_descs, pc - blob.code, {}, &PcDesc::pc_offset);
  return note != blob.pc_descs.end() ? &*note : nullptr;
}

}  // namespace

void CodeSites::clear() {
  blobs_.clear();
  sites_.clear();
  bytes_ = 0;
  std::ranges::fill(recent_, Recent());
}

// Samples are unwound in batches, so one look at a blob serves all that have been taken so far.
bool CodeSites::lasted_until(KnownBlob& blob, Clock::time_point time) const {
  if (time <= blob.tenure.until) return true;
  // A look takes several system calls, and a deep stack has scores of blobs. Most often none can have been freed.
  if (time > reclamation_.polled()) reclamation_.poll();
  if (blob.method && reclamation_.has_kept_code_since(blob.seen_running)) {
    blob.tenure.until = reclamation_.polled();
    return true;
  }
  const auto now = Clock::now();
  if (!cache_.still_holds(blob)) return false;
  blob.tenure.until = now;
  return true;
}

const CodeSite* CodeSites::look_up(uint64_t key, Address pc, Use use, Clock::time_point time) {
  auto known = sites_.find(key);
  if (known == sites_.end() || !lasted_until(*known->second.blob, time)) {
    if (bytes_ > max_cache_bytes) return nullptr;
    auto site = decode(pc, use, time);
    if (!site) return nullptr;
    bytes_ += sizeof(CodeSite) + site->frames.size() * (sizeof(FrameId) + sizeof(Address));
    known = sites_.insert_or_assign(key, *std::move(site)).first;
  }
  return time >= known->second.blob->tenure.since ? &known->second : nullptr;
}

Result<std::shared_ptr<KnownBlob>> CodeSites::find_blob(Address pc, Clock::time_point time) {
  if (const auto known = blobs_.upper_bound(pc); known != blobs_.end() && pc >= known->second->start) {
    if (lasted_until(*known->second, time)) return known->second;
    blobs_.erase(known);
  }
  const auto now = Clock::now();
  auto blob = std::make_shared<KnownBlob>(KnownBlob{TRY(cache_.read_blob(TRY(cache_.find_blob(pc)))), {}, {}});
  if (pc < blob->code || pc >= blob->end) return fail("there is no code at {:#x}", pc.value);
  const uint64_t count = static_cast<uint64_t>(blob->pcs_end - blob->pcs) / sizeof(PcDesc);
  blob->pc_descs = TRY(memory_.read_array<PcDesc>(blob->pcs, count, max_pc_descs));
  bytes_ += sizeof(KnownBlob) + count * sizeof(PcDesc);
  reclamation_.poll();
  blob->tenure = {reclamation_.code_kept_since(), now};
  return blobs_[blob->end] = blob;
}

Result<CodeSite> CodeSites::decode(Address pc, Use use, Clock::time_point time) {
  CodeSite site;
  site.blob = TRY(find_blob(pc, time));
  const KnownBlob& blob = *site.blob;
  if (time < blob.tenure.since) return fail("other code may have been at {:#x}", pc.value);
  const auto code = TRY(memory_.read<std::array<uint8_t, 2 * reach>>(pc - reach));
  const auto before = std::span(code).first(reach);
  const auto after = std::span(code).last(reach);
  site.can_be_returned_to = x86::ends_with_call(before);
  if (!blob.method) {
    site.frames = {frames_.intern({FrameKind::stub, cache_.routine_name(pc).value_or(blob.name)})};
    return site;
  }

  const bool in_prologue = use == Use::interrupted && pc < blob.frame_complete;
  if (blob.frame_size == 0 || (in_prologue && pc <= blob.entry)) {
    site.shape = x86::FrameShape::bare;
  } else if (in_prologue) {
    site.shape = x86::shape_in_prologue(before.last(std::min<size_t>(pc - blob.entry, reach)), after);
  } else if (use == Use::interrupted) {
    site.shape = x86::shape_in_body(after);
  }

  const bool in_body = !in_prologue && site.shape == x86::FrameShape::whole;
  const PcDesc* note = in_body ? note_from(blob, pc) : nullptr;
  const bool exact = note != nullptr && note->pc_offset == pc - blob.code;
  const bool approximate = in_body && !exact && !exact_scopes_;
  if (approximate) note = next_note_reached(blob, pc);
  site.deoptimised = use == Use::returned_to && std::ranges::count(blob.deopt_handlers, pc) != 0;
  site.can_be_returned_to |= exact || site.deoptimised;
  TRY(decode_scopes(note != nullptr ? note->scope : 0, approximate, time, site));
  if (!exact) site.monitors.clear();
  if (!cache_.still_holds(blob)) return fail("the code was freed while it was read");
  return site;
}

// Only calls and polls are described. The next one in memory often belongs to other code, as when a loop has its poll
// at the top, so this follows the instructions, once around each loop. Null if the method returns first.
const PcDesc* CodeSites::next_note_reached(const KnownBlob& blob, Address pc) const {
  constexpr int max_instructions = 256;
  constexpr uint64_t window_bytes = 256;
  std::vector<uint8_t> window;
  Address window_start;
  std::vector<Address> loops;
  for (int i = 0; i < max_instructions && pc >= blob.code && pc < blob.end; ++i) {
    if (const PcDesc* note = note_from(blob, pc); note != nullptr && note->pc_offset == pc - blob.code) return note;
    if (pc < window_start || pc + x86::longest_instruction > window_start + window.size()) {
      window =
          memory_.read_array<uint8_t>(window_start = pc, window_bytes, window_bytes).value_or(std::vector<uint8_t>());
    }
    if (window.empty()) return nullptr;
    const auto step = x86::decode_step(std::span(window).subspan(pc - window_start));
    if (!step) return nullptr;
    const bool loops_back = step->jump < 0 && std::ranges::count(loops, pc) == 0;
    if (loops_back) loops.push_back(pc);
    pc = pc + step->length + (loops_back || !step->conditional ? step->jump : 0);
  }
  return note_from(blob, pc);
}

// A scope is that of its caller, an index into the metadata, the bci plus one, and then its locals, its expressions and
// its monitors.
Result<> CodeSites::decode_scopes(uint32_t scope, bool approximate, Clock::time_point time, CodeSite& site) {
  const Blob& blob = *site.blob;
  const FrameKind compiled = blob.optimised ? FrameKind::c2 : FrameKind::c1;
  do {
    std::array<uint32_t, 6> numbers{};
    if (scope != 0) {
      const auto bytes = TRY(memory_.read<std::array<uint8_t, 5 * numbers.size()>>(blob.scopes + scope));
      Unsigned5Reader stream(bytes, methods_.excludes_zero());
      for (uint32_t& number : numbers) number = TRY(stream.next());
    }
    const auto [caller, index, bci, locals, expressions, monitors] = numbers;
    const JavaMethod* method = methods_.find_live(
        index == 0 ? blob.method : TRY(memory_.follow(blob.metadata + (index - 1) * word_size)), time);
    if (method == nullptr || site.frames.size() == max_inlining) return fail("the scopes of a method make no sense");

    Frame frame = method->frame(caller == 0 ? compiled : FrameKind::inlined, static_cast<int32_t>(bci - 1));
    if (scope == 0) frame.line = 0;
    frame.approximate = approximate && !method->is_native;
    site.frames.push_back(frames_.intern(std::move(frame)));
    site.monitors.push_back(monitors != 0 ? blob.scopes + monitors : Address());
    scope = caller;
  } while (scope != 0);
  return {};
}

}  // namespace jvmscope::symbolizer
