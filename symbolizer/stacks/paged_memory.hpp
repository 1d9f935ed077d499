// Memory that can serve many small reads with one system call, for as long as a slightly old answer will do.
#pragma once

#include <algorithm>
#include <array>

#include "symbolizer/memory.hpp"

namespace jvmscope::symbolizer {

class PagedMemory final : public Memory {
 public:
  /// `live` must outlive this.
  explicit PagedMemory(const Memory& live) : live_(live) {}

  /// While `work` runs, each page is read once.
  template <class Work>
  void hold_still(const Work& work) {
    for (Page& page : pages_) page.start = {};
    holding_ = true;
    work();
    holding_ = false;
  }

  Result<> read_bytes(Address address, std::span<std::byte> bytes) const override {
    const uint64_t within = address.value % page_bytes;
    if (!holding_ || within + bytes.size() > page_bytes || address.value < page_bytes) {
      return live_.read_bytes(address, bytes);
    }
    Page& page = pages_[address.value / page_bytes % pages_.size()];
    if (page.start != address - within) {
      page.start = {};
      TRY(live_.read_bytes(address - within, page.bytes));
      page.start = address - within;
    }
    std::copy_n(&page.bytes[within], bytes.size(), bytes.begin());
    return {};
  }

 private:
  static constexpr uint64_t page_bytes = 4096;

  struct Page {
    Address start;
    std::array<std::byte, page_bytes> bytes;
  };

  const Memory& live_;
  bool holding_ = false;
  mutable std::vector<Page> pages_{31};
};

}  // namespace jvmscope::symbolizer
