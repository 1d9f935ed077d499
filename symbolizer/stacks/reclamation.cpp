#include "symbolizer/stacks/reclamation.hpp"

#include "symbolizer/node.hpp"

namespace jvmscope::symbolizer {

Reclamation::Reclamation(const Memory& memory, const Libjvm& libjvm, const Hotspot& jvm)
    : memory_(memory),
      classes_unloaded_(jvm.non_heap().classes_unloaded),
      unloading_cycle_(libjvm.address_of("_ZN9CodeCache16_unloading_cycleE").value_or(Address())),
      sweeps_(libjvm.address_of("_ZN14NMethodSweeper11_traversalsE").value_or(Address())) {
  // The count of full collections is not exported, and follows the count of all.
  const Node heap = Node(memory, jvm.structs()).follow({"Universe::_collectedHeap"});
  full_collections_ = heap.member({"CollectedHeap::_total_collections"}).plus(sizeof(uint32_t)).address();
  poll();
  unloaded_ = swept_ = swept_before_ = polled_;
}

// Each counter moves after the last moment at which the victim was on a stack, and before its memory is freed.
void Reclamation::poll() {
  const auto read = [&]<class T>(Address address, T unknown) -> int64_t {
    return address ? memory_.read<T>(address).value_or(unknown) : unknown;
  };
  polled_ = Clock::now();
  const std::array unloadings{classes_unloaded_.read(memory_).value_or(0), read(full_collections_, uint32_t{}),
                              read(unloading_cycle_, uint8_t{})};
  const int64_t sweep_count = read(sweeps_, int64_t{});
  const auto now = Clock::now();
  if (std::exchange(unloadings_, unloadings) != unloadings) unloaded_ = now;

  // Until JDK 20 a sweeper frees code as well, once two of its passes have not found that code on any stack.
  const int64_t passes = sweep_count - std::exchange(sweep_count_, sweep_count);
  if (passes == 0) return;
  swept_before_ = passes == 1 ? swept_ : now;
  swept_ = now;
}

}  // namespace jvmscope::symbolizer
