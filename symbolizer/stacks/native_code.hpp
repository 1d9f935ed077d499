// The native code of a process: the names of its functions, and how to leave their frames, from .eh_frame.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "symbolizer/elf_file.hpp"
#include "symbolizer/mappings.hpp"
#include "symbolizer/stacks/frames.hpp"
#include "symbolizer/stacks/snapshot.hpp"

namespace jvmscope::symbolizer {

struct NativeSite {
  enum class Rule {
    from_sp,  // The caller's sp is `offset` above the one or the other.
    from_fp,
    signal,  // The kernel has saved the registers of the interrupted code.
    root,
  };

  FrameId frame = 0;

  // Code that does not describe itself is taken to keep a frame pointer.
  Rule rule = Rule::from_fp;
  int64_t offset = 2 * word_size;
  std::optional<int64_t> saved_fp = -2 * static_cast<int64_t>(word_size);  // From the caller's sp.
};

class NativeCode {
 public:
  /// `memory` and `frames` must outlive this.
  NativeCode(Pid pid, const Memory& memory, FrameTable& frames) : pid_(pid), memory_(memory), frames_(frames) {}

  /// Null if no library is mapped at `pc`. For a return address, ask for the byte before it: a call can end a function.
  const NativeSite* find(Address pc, Clock::time_point time);

  /// Forgets every site, and keeps the libraries.
  void clear() { sites_.clear(); }

 private:
  struct Library {
    ElfFile elf;
    ElfFile::UnwindTable unwind_table;
    std::vector<ElfFile::Symbol> symbols;  // By address.
  };

  struct Region {
    Mapping mapping;
    bool opened = false;
    std::unique_ptr<Library> library{};
  };

  void read_regions();
  Region* find_region(Address pc);
  Result<std::unique_ptr<Library>> open(const Mapping& mapping) const;
  NativeSite decode(Region& region, Address pc);

  Pid pid_;
  const Memory& memory_;
  FrameTable& frames_;
  std::map<Address, Region> regions_;  // By end.
  Clock::time_point regions_read_;
  std::unordered_map<uint64_t, NativeSite> sites_;
};

}  // namespace jvmscope::symbolizer
