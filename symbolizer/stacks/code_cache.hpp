// Reads HotSpot's code cache: which blob holds an address, and what its header says.
#pragma once

#include <map>

#include "symbolizer/stacks/reclamation.hpp"

namespace jvmscope::symbolizer {

/// A compiled method, or one or more stubs.
struct Blob {
  Address start;
  Address code;
  Address end;
  uint32_t frame_size = 0;  // In bytes, with the return address. 0 if there is no fixed frame.
  std::string name;
  std::optional<uint32_t> upcall_anchor;  // Where in its frame an upcall stub keeps the anchor of the frames below.

  // Of a compiled method. No two have the same id.
  Address method;
  int32_t compile_id = 0;
  bool optimised = false;
  Address entry;
  Address frame_complete;
  std::array<Address, 2> deopt_handlers;
  uint32_t original_pc_slot = 0;
  Address pcs;
  Address pcs_end;
  Address scopes;
  Address metadata;
  Address objects;
};

class CodeCache {
 public:
  /// `memory` must outlive the result.
  static Result<CodeCache> create(const Memory& memory, const Libjvm& libjvm, const VmStructs& structs);

  bool holds(Address pc) const { return pc >= low_ && pc < high_; }
  bool in_interpreter(Address pc) const { return pc >= interpreter_ && pc < interpreter_end_; }

  /// Where Java code returns to the JVM that called it.
  Address call_stub_return() const { return call_stub_return_; }

  Result<Address> find_blob(Address pc) const;
  Result<Blob> read_blob(Address start) const;

  /// False if the blob has been freed, or its method unloaded.
  bool still_holds(const Blob& blob) const;

  /// The name of the routine at `pc` in a blob of many, if the build says.
  std::optional<std::string> routine_name(Address pc) const;

 private:
  struct CodeHeap {
    Address low;
    Address high;
    Address segment_map;
    uint32_t segment_shift;
  };

  /// A field that holds an address in some releases, and a distance from the blob in others.
  struct Place {
    uint32_t offset = 0;
    bool relative = false;
  };

  struct Layout {
    uint32_t block_size;  // HeapBlock, which precedes each blob.
    uint32_t used;
    uint32_t blob_size;  // CodeBlob
    uint32_t name;
    uint32_t size;
    uint32_t frame_size;
    uint32_t frame_complete;
    Place code;
    uint32_t nmethod_size;  // nmethod
    uint32_t method;
    uint32_t compile_id;
    uint32_t level;
    Place entry;
    std::array<Place, 2> deopt_handlers;
    uint32_t original_pc;
    uint32_t pcs;
    uint32_t pcs_end;
    Place scopes;
    uint32_t metadata;
    std::optional<uint32_t> immutable_data;  // Since JDK 23 the debug information lies outside the code cache,
    std::optional<uint32_t> mutable_data;    // and since 25 the metadata as well.
    uint32_t data;
    uint32_t objects;
    uint32_t header_size;
  };

  explicit CodeCache(const Memory& memory) : memory_(&memory) {}

  Result<> find_heaps(const VmStructs& structs);
  Result<> find_layout(const VmStructs& structs);
  Result<> read_routines(Address list);
  Result<> read_nmethod(Blob& blob) const;

  const Memory* memory_;
  Layout layout_{};
  std::vector<CodeHeap> heaps_;
  Address low_{UINT64_MAX};
  Address high_;
  Address interpreter_;
  Address interpreter_end_;
  Address call_stub_return_;
  std::map<Address, std::pair<Address, Address>> routines_;  // By end: the start and the name.
};

}  // namespace jvmscope::symbolizer
