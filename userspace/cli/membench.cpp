// jvmscope membench: what this machine's caches and NUMA nodes can deliver.
#include <fmt/format.h>

#include <algorithm>
#include <bit>

#include "userspace/cli/output.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/host/memory/measurements.hpp"
#include "userspace/host/memory/sweep_limit.hpp"
#include "userspace/view/memory_tables.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::cli {
namespace {

using host::Access;
using host::Buffer;
using host::Pages;

constexpr int64_t smallest_bytes = 4 << 10;
constexpr int64_t usual_largest_bytes = 256 << 20;

struct Test {
  std::string_view name;
  std::string_view type;  // Of its rows.
};
constexpr std::array tests{Test{"sizes", "working_set"}, Test{"threads", "thread_scaling"}, Test{"nodes", "node_pair"},
                           Test{"pages", "page_size"}};

Result<std::vector<Test>> parse_tests(std::string_view list) {
  std::vector<Test> chosen;
  for (const std::string& name : split_list(list)) {
    const auto* test = std::ranges::find(tests, name, &Test::name);
    if (test == tests.end())
      return fail_usage("there is no test \"{}\": choose from sizes, threads, nodes, pages", name);
    chosen.push_back(*test);
  }
  if (chosen.empty()) return fail_usage("the list is empty");
  return chosen;
}

Result<int64_t> parse_working_set(std::string_view text) {
  const int64_t bytes = TRY(parse_size(text));
  if (bytes < smallest_bytes) return fail_usage("it must be 4k at least");
  return bytes / smallest_bytes * smallest_bytes;
}

class Membench final : public Command {
 public:
  Usage usage() override {
    Usage usage{"membench", "What this machine's caches and NUMA nodes can deliver", "", "", {}};
    usage.options = {
        option("--tests", "LIST", "Some of sizes, threads, nodes and pages. CSV holds the first", tests_, parse_tests),
        option("--max-size", "SIZE", "The largest working set. Default: 256m, or 4 times the last caches", largest_,
               parse_working_set),
        option("--size", "SIZE", "Only this working set", only_size_, parse_working_set),
    };
    output_.declare(usage.options);
    usage.footer = {
        "It keeps a CPU busy for some seconds, and at times all that it may use. Run it on an idle machine."};
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    if (!operands.launch.empty()) return fail_usage("membench measures the machine, and launches nothing");
    const Result<host::Topology>& topology = host::Topology::of_host();
    if (!topology) return tl::unexpected(topology.error());
    topology_ = &*topology;
    cpus_ = topology_->cpus_of(Pid{getpid()});
    if (cpus_.empty()) return fail("cannot tell which CPUs jvmscope may use");
    bytes_ = TRY(choose_largest());
    Output output = TRY(Output::open(output_, tests_.front().type));

    view::MemoryMachine machine{topology_->cpu_model(),
                                std::ssize(cpus_),
                                std::ssize(topology_->nodes()),
                                std::string(host::vector_loops().front().instructions),
                                {}};
    for (const auto& [level, bytes] : topology_->caches_of(cpus_.front()))
      machine.caches.push_back({fmt::format("L{}", level), bytes});
    output.print(view::machine_line(machine));
    for (const Test& test : tests_) {
      TRY(output.flush());
      topology_->run_on(cpus_.front());
      if (test.name == "sizes") {
        const std::vector<view::SizeFigures> sizes = TRY(measure_sizes());
        if (output_.chosen_format() == "text") {
          for (const view::Table& chart : view::size_charts(machine, sizes)) output.print(chart);
        }
        output.print(view::size_table(machine, sizes));
      }
      if (test.name == "threads") output.print(view::thread_scaling_table(bytes_, TRY(measure_threads())));
      if (test.name == "nodes") output.print(view::node_table(bytes_, measure_nodes()));
      if (test.name == "pages") output.print(view::page_table(bytes_, TRY(measure_pages())));
    }
    TRY(output.finish());
    return done;
  }

 private:
  // The cold sweep has a table of its own, so twice this is in use at times.
  Result<int64_t> choose_largest() const {
    if (largest_ && only_size_) return fail_usage("give --size or --max-size, not both");
    const int64_t room = host::available_memory_bytes() / 3;
    const auto asked = largest_ ? largest_ : only_size_;
    if (asked.value_or(smallest_bytes) > room)
      return fail_usage("the working set can be {} at most, a third of the memory that is available",
                        view::format_bytes(room));
    const auto wanted = std::bit_ceil<uint64_t>(std::max(usual_largest_bytes, 4 * topology_->total_cache_bytes()));
    return asked.value_or(static_cast<int64_t>(std::min(wanted, std::bit_floor<uint64_t>(room))));
  }

  Result<std::vector<view::SizeFigures>> measure_sizes() const {
    // Huge pages keep the TLB out of it, and spread the memory evenly over the sets of a cache.
    const Buffer buffer = TRY(Buffer::create(*topology_, bytes_, Pages::huge));
    std::vector<host::MemoryLoop> loops{host::read_strided, host::read_randomly, host::sweep_by_byte,
                                        host::sweep_by_word, host::vector_loops().front().sweep};
    const auto first_plain_read = std::ssize(loops);
    for (const host::VectorLoops& width : host::vector_loops()) loops.push_back(width.read);

    std::vector<view::SizeFigures> sizes;
    for (int64_t bytes = only_size_.value_or(smallest_bytes); sizes.empty() || sizes.back().bytes < bytes_;
         bytes *= 2) {
      const std::span memory = buffer.bytes().first(std::min(bytes, bytes_));
      const std::vector<double> rates = host::measure_bandwidths(memory, loops);
      const double best_read = *std::max_element(rates.begin() + first_plain_read, rates.end());
      const auto cold = memory.size() >= host::shortest_timed_sweep_bytes
                            ? host::measure_sweep_limit(*topology_, memory.size(), Pages::huge,
                                                        std::span(cpus_).first(1), [] { return 0; })
                            : fail("too short");
      sizes.push_back({std::ssize(memory),
                       {measure_latency(memory, Access::sequential), measure_latency(memory, Access::strided),
                        measure_latency(memory, Access::random)},
                       {best_read, rates[0], rates[1]},
                       {rates[2], rates[3], rates[4]},
                       cold ? std::optional<double>(*cold) : std::nullopt});
      std::ranges::fill(memory, host::clean_card);
    }
    return sizes;
  }

  Result<std::vector<view::ThreadFigures>> measure_threads() const {
    std::vector<view::ThreadFigures> figures;
    for (size_t count = 1; figures.empty() || figures.back().threads < std::ssize(cpus_); count *= 2) {
      const std::span cpus = std::span(cpus_).first(std::min(count, cpus_.size()));
      figures.push_back({std::ssize(cpus), TRY(measure_joint_bandwidth(*topology_, cpus, bytes_))});
    }
    return figures;
  }

  // A node may have no memory, or be out of bounds for jvmscope's cpuset.
  std::vector<view::NodeFigures> measure_nodes() const {
    std::vector<view::NodeFigures> figures;
    for (const host::Topology::Node& from : topology_->nodes()) {
      std::vector<int> cpus = cpus_;
      std::erase_if(cpus, [&](int cpu) { return std::ranges::find(from.cpus, cpu) == from.cpus.end(); });
      if (cpus.empty()) continue;
      topology_->run_on(cpus.front());
      for (const host::Topology::Node& to : topology_->nodes()) {
        const auto read = measure_joint_bandwidth(*topology_, cpus, bytes_, to.id);
        const auto buffer =
            read.and_then([&](double) { return Buffer::create(*topology_, bytes_, Pages::huge, to.id); });
        if (buffer)
          figures.push_back(
              {from.id, to.id, std::ssize(cpus), measure_latency(buffer->bytes(), Access::random), *read});
        if (!buffer) notify(buffer.error().message);
      }
    }
    return figures;
  }

  Result<std::vector<view::PageFigures>> measure_pages() const {
    std::vector<view::PageFigures> figures;
    for (const Pages pages : {Pages::small, Pages::huge}) {
      const Buffer buffer = TRY(Buffer::create(*topology_, bytes_, pages));
      const double read =
          host::measure_bandwidths(buffer.bytes(), std::array{host::vector_loops().front().read}).front();
      figures.push_back(
          {pages == Pages::huge, buffer.huge_share(), measure_latency(buffer.bytes(), Access::random), read});
    }
    return figures;
  }

  std::vector<Test> tests_{tests.begin(), tests.end()};
  std::optional<int64_t> largest_;
  std::optional<int64_t> only_size_;
  OutputOptions output_;

  const host::Topology* topology_ = nullptr;
  std::vector<int> cpus_;
  int64_t bytes_ = 0;  // The largest working set.
};

}  // namespace

std::unique_ptr<Command> membench_command() {
  return std::make_unique<Membench>();
}

}  // namespace jvmscope::cli
