// Amounts by key over time, in bounded room: when there are too many cells, the slots of time double in width.
// Amounts are only ever added, so the total over any whole slots stays exact.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

namespace jvmscope::analysis {

template <size_t width>
class TimeSlots {
 public:
  using Amounts = std::array<double, width>;

  struct Cell {
    int64_t slot;
    uint32_t key;
    Amounts amounts;
  };

  /// The time that a slot's amounts came from.
  struct Span {
    int64_t start_ns;
    int64_t end_ns;
  };

  explicit TimeSlots(size_t max_cells) : max_cells_(max_cells) {}

  /// Keys are small numbers, and times are not negative.
  void add(Span span, uint32_t key, const Amounts& amounts) {
    const int64_t slot = span.end_ns >> shift_;
    cover(spans_, slot, span);
    if (key >= latest_.size()) latest_.resize(key + 1, SIZE_MAX);
    if (size_t& index = latest_[key]; index < cells_.size() && cells_[index].slot == slot && cells_[index].key == key) {
      add_to(cells_[index], amounts);
    } else {
      index = cells_.size();
      cells_.push_back({slot, key, amounts});
    }
    if (cells_.size() >= 2 * std::max(max_cells_, merged_size_) || spans_.size() >= 2 * max_slots) shrink(max_cells_);
  }

  /// Widens the slots until the cells fit, or only a few slots are left. The cells are then in order of slot and key.
  void shrink(size_t max_cells) {
    merge_cells();
    while ((cells_.size() > max_cells && spans_.size() > min_slots) || spans_.size() > max_slots) {
      ++shift_;
      for (Cell& cell : cells_) cell.slot >>= 1;
      std::map<int64_t, Span> wider;
      for (const auto& [slot, span] : spans_) cover(wider, slot >> 1, span);
      spans_.swap(wider);
      if (spans_.size() < wider.size()) merge_cells();
    }
    merged_size_ = cells_.size();
  }

  /// Call `shrink` after this, to merge the cells whose keys have become equal.
  template <class NewKey>
  void rekey(NewKey new_key) {
    for (Cell& cell : cells_) cell.key = new_key(cell.key);
  }

  const std::vector<Cell>& cells() const { return cells_; }
  const std::map<int64_t, Span>& spans() const { return spans_; }

 private:
  static constexpr size_t min_slots = 16;
  static constexpr size_t max_slots = 8192;

  static void cover(std::map<int64_t, Span>& spans, int64_t slot, Span span) {
    const bool is_last = !spans.empty() && spans.rbegin()->first == slot;
    Span& known = is_last ? spans.rbegin()->second : spans.try_emplace(slot, span).first->second;
    known = {std::min(known.start_ns, span.start_ns), std::max(known.end_ns, span.end_ns)};
  }

  static void add_to(Cell& cell, const Amounts& amounts) {
    for (size_t i = 0; i < width; ++i) cell.amounts[i] += amounts[i];
  }

  void merge_cells() {
    const auto place = [](const Cell& cell) { return std::pair(cell.slot, cell.key); };
    std::ranges::sort(cells_, {}, place);
    size_t kept = 0;
    for (const Cell& cell : cells_) {
      if (kept > 0 && place(cells_[kept - 1]) == place(cell)) {
        add_to(cells_[kept - 1], cell.amounts);
      } else {
        cells_[kept++] = cell;
      }
    }
    cells_.resize(kept);
  }

  size_t max_cells_;
  size_t merged_size_ = 0;
  int shift_ = 22;
  std::vector<Cell> cells_;
  std::vector<size_t> latest_;  // By key, where its last cell may be.
  std::map<int64_t, Span> spans_;
};

}  // namespace jvmscope::analysis
