#include "userspace/view/counter_columns.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <set>

#include "userspace/analysis/counter_figures.hpp"
#include "userspace/view/phrases.hpp"

namespace jvmscope::view {
namespace {

namespace measure = records::measure;
using analysis::CounterFigures;

// No capture has this many, whatever a file claims.
constexpr int max_counters = 32;

struct Rate {
  std::string_view measure;
  Column column;
};

constexpr std::array rates{
    Rate{measure::cache_misses,
         {"counters.cache_mpki", "LLC/KI", "misses of the last cache per thousand instructions", 6}},
    Rate{measure::tlb_misses, {"counters.tlb_mpki", "TLB/KI", "walks of the page table for data, likewise", 6}},
    Rate{measure::l1_misses, {"counters.l1_mpki", "L1/KI", "misses of the first data cache, likewise", 6}},
    Rate{measure::hardware_prefetches,
         {"counters.hw_prefetches_pki", "HWPF/KI", "prefetches by the hardware, likewise", 7}},
    Rate{measure::software_prefetches, {"counters.sw_prefetches_pki", "SWPF/KI", "prefetch instructions, likewise", 7}},
};

Cell whole_number(std::optional<double> count) {
  return count ? Cell(int64_t{std::llround(std::min(*count, 9e18))}) : Cell();
}

/// Headings and keys are printed as they are, and a name may come from a file.
std::string plain_name(std::string name) {
  std::ranges::replace_if(
      name,
      [](unsigned char c) {
        return std::isalnum(c) == 0 && std::string_view("-_:=.").find(static_cast<char>(c)) == std::string_view::npos;
      },
      '_');
  return name;
}

/// The fields of one set of counters, with the text that their columns point to.
class CounterFields {
 public:
  explicit CounterFields(const records::Counters& counters)
      : counters_(counters.begin(), counters.begin() + std::min(counters.size(), max_counters)) {
    add({"counters.ipc", "IPC", "instructions per cycle", 5}, {measure::instructions, measure::cycles},
        [](const CounterFigures& figures, int64_t) { return cell_of<double>(figures.instructions_per_cycle()); });
    for (const Rate& rate : rates) {
      add(rate.column, {rate.measure, measure::instructions}, [&rate](const CounterFigures& figures, int64_t) {
        return cell_of<double>(figures.per_thousand_instructions(rate.measure));
      });
    }
    add_dram();
    add_share("counters.remote_share", {"", "REMOTE", "per cent of the loads from DRAM that another node served", 6},
              {measure::local_dram, measure::remote_dram}, &CounterFigures::remote_share);
    if (std::ranges::any_of(counters_, [&](const records::Counter& counter) { return has(counter.name()); })) {
      add_share("counters.coverage",
                {"", "COVER", "per cent of the time that was counted; the rest is scaled from it", 5}, {},
                &CounterFigures::coverage);
    }
    add_counts();
    // One column says it for all of them.
    if (!unavailable_.empty()) {
      fields_.push_back({{"", unavailable_.size() == 1 ? unavailable_.front() : "HARDWARE", "", 11},
                         [](const Counted&) { return "unavailable"; }});
    }
  }

  const Fields<Counted>& fields() const { return fields_; }

 private:
  using Needs = std::initializer_list<std::string_view>;
  using Read = std::function<Cell(const CounterFigures&, int64_t ns)>;

  const records::Counter* find(std::string_view name) const {
    const auto found = std::ranges::find(counters_, name, &records::Counter::name);
    return found != counters_.end() ? &*found : nullptr;
  }

  bool has(std::string_view name) const { return find(name) != nullptr && find(name)->problem().empty(); }

  void add(Column column, Needs needs, const Read& read) {
    if (!std::ranges::all_of(needs, [&](std::string_view name) { return find(name) != nullptr; })) return;
    if (!column.heading.empty()) {
      shown_.insert(needs);
      if (!std::ranges::all_of(needs, std::bind_front(&CounterFields::has, this)))
        unavailable_.push_back(std::exchange(column.heading, ""));
    }
    fields_.push_back({column, [this, read](const Counted& row) { return read({counters_, row.counts}, row.ns); }});
  }

  void add_share(std::string_view key, const Column& in_text, Needs needs,
                 std::optional<double> (CounterFigures::*share)() const) {
    add({key, ""}, needs, [=](const CounterFigures& figures, int64_t) { return cell_of<double>((figures.*share)()); });
    add(in_text, needs, [=](const CounterFigures& figures, int64_t) { return share_cell((figures.*share)()); });
  }

  void add_dram() {
    constexpr Column column{"counters.dram_bytes", "DRAM", "bytes that loads brought from DRAM, without prefetches", 6};
    const Read read = [](const CounterFigures& figures, int64_t ns) {
      const auto bytes = plain_number(whole_number(figures.dram_bytes()));
      return bytes ? Cell(BytesIn{*bytes, ns}) : Cell();
    };
    if (has(measure::local_dram) && has(measure::remote_dram))
      return add(column, {measure::local_dram, measure::remote_dram}, read);
    add(column, {measure::cache_misses}, read);
  }

  // Text has room only for those that are in no other column.
  void add_counts() {
    for (const records::Counter& counter : counters_) {
      const std::string& name = counter.name();
      const std::string_view key = keys_.emplace_back("counts." + plain_name(name));
      add({key, shown_.contains(name) ? "" : key.substr(key.find('.') + 1), "",
           std::max(static_cast<int>(name.size()), 10)},
          {name}, [&name](const CounterFigures& figures, int64_t) { return whole_number(figures.count(name)); });
    }
  }

  records::Counters counters_;
  std::deque<std::string> keys_;
  std::set<std::string_view> shown_;
  std::vector<std::string_view> unavailable_;
  Fields<Counted> fields_;
};

}  // namespace

const Fields<Counted>& counter_fields(const records::Counters& counters) {
  static std::map<std::string, CounterFields> made;
  std::string key;
  for (const records::Counter& counter : counters) key += counter.SerializeAsString();
  return made.try_emplace(key, counters).first->second.fields();
}

std::vector<const Column*> usual_counter_columns() {
  records::Counters counters;
  for (const std::string_view name : {measure::cycles, measure::instructions, measure::cache_misses,
                                      measure::tlb_misses, measure::local_dram, measure::remote_dram}) {
    counters.Add()->set_name(std::string(name));
  }
  return columns_of(counter_fields(counters));
}

}  // namespace jvmscope::view
