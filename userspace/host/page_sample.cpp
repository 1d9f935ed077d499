#include "userspace/host/page_sample.hpp"

#include <fcntl.h>
#include <linux/kernel-page-flags.h>
#include <sys/syscall.h>

#include <cinttypes>
#include <random>
#include <sstream>

#include "userspace/host/memory/rig.hpp"

namespace jvmscope::host {
namespace {

constexpr size_t pages_per_sample = 256;

/// The node of each page, or a negative number for one that is not in memory.
Result<std::vector<int>> nodes_of(Pid pid, std::vector<uint64_t> pages, uint64_t displacement) {
  for (uint64_t& page : pages) page += displacement;
  std::vector<int> nodes(pages.size());
  // With no nodes to move them to, it only says where they are.
  if (syscall(SYS_move_pages, number(pid), pages.size(), pages.data(), nullptr, nodes.data(), 0) != 0)
    return fail_errno("cannot ask where the pages of process {} are", number(pid));
  return nodes;
}

std::optional<double> huge_share_of(Pid pid, std::span<const uint64_t> pages) {
  const auto page_map = Descriptor::open(fmt::format("/proc/{}/pagemap", number(pid)), O_RDONLY);
  const auto frames = Descriptor::open("/proc/kpageflags", O_RDONLY);
  if (!page_map || !frames) return std::nullopt;
  const auto entry_of = [](const Descriptor& table, uint64_t index) {
    uint64_t entry = 0;
    const bool read =
        pread(table.get(), &entry, sizeof entry, static_cast<off_t>(index * sizeof entry)) == sizeof entry;
    return read ? std::optional(entry) : std::nullopt;
  };
  constexpr uint64_t present = uint64_t{1} << 63;
  constexpr uint64_t frame_mask = (uint64_t{1} << 55) - 1;

  int known = 0;
  int huge = 0;
  for (const uint64_t page : pages) {
    const uint64_t entry = entry_of(*page_map, page / small_page_bytes).value_or(0);
    const auto flags =
        (entry & present) != 0 && (entry & frame_mask) != 0 ? entry_of(*frames, entry & frame_mask) : std::nullopt;
    if (!flags) continue;
    ++known;
    if ((*flags & (1U << KPF_THP | 1U << KPF_HUGE)) != 0) ++huge;
  }
  return known > 0 ? std::optional(static_cast<double>(huge) / known) : std::nullopt;
}

}  // namespace

std::vector<AddressRange> parse_writable_ranges(const std::string& maps) {
  std::vector<AddressRange> ranges;
  std::istringstream lines(maps);
  for (std::string line; std::getline(lines, line);) {
    AddressRange range;
    char write = 0;
    if (std::sscanf(line.c_str(), "%" SCNx64 "-%" SCNx64 " %*c%c", &range.start.value, &range.end.value, &write) == 3 &&
        write == 'w') {
      ranges.push_back(range);
    }
  }
  return ranges;
}

std::vector<AddressRange> clip(std::span<const AddressRange> ranges, AddressRange bounds) {
  std::vector<AddressRange> parts;
  for (const AddressRange& range : ranges) {
    const AddressRange part{std::max(range.start, bounds.start), std::min(range.end, bounds.end)};
    if (part.start < part.end) parts.push_back(part);
  }
  return parts;
}

std::vector<uint64_t> choose_pages(std::span<const AddressRange> ranges, size_t count) {
  const auto pages_in = [](const AddressRange& range) { return range.size() / small_page_bytes; };
  uint64_t total = 0;
  for (const AddressRange& range : ranges) total += pages_in(range);
  count = std::min<uint64_t>(count, total);

  std::minstd_rand random;
  std::vector<uint64_t> pages;
  auto range = ranges.begin();
  uint64_t passed = 0;
  for (size_t stratum = 0; stratum < count; ++stratum) {
    const uint64_t index =
        std::uniform_int_distribution(stratum * total / count, (stratum + 1) * total / count - 1)(random);
    while (index >= passed + pages_in(*range)) passed += pages_in(*range++);
    pages.push_back(range->start.value + (index - passed) * small_page_bytes);
  }
  return pages;
}

Result<PageSample> sample_pages(Pid pid, std::span<const AddressRange> ranges) {
  const std::vector<uint64_t> pages = choose_pages(ranges, pages_per_sample);
  const std::vector<int> nodes = TRY(nodes_of(pid, pages, 0));
  const std::vector<int> next_small = TRY(nodes_of(pid, pages, small_page_bytes));
  const std::vector<int> next_huge = TRY(nodes_of(pid, pages, huge_page_bytes));

  PageSample sample;
  sample.sampled = static_cast<int>(pages.size());
  for (size_t i = 0; i < pages.size(); ++i) {
    if (nodes[i] < 0) continue;
    ++sample.by_node[nodes[i]];
    const auto differs = [&](int next) { return next >= 0 && next != nodes[i]; };
    if (differs(next_small[i]) || differs(next_huge[i])) ++sample.alternating;
  }
  sample.huge_share = huge_share_of(pid, pages);
  return sample;
}

}  // namespace jvmscope::host
