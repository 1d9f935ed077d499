#include "tests/bench/bench.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <map>
#include <numeric>
#include <sstream>

namespace jvmscope::bench {
namespace {

std::map<std::string, std::function<void()>>& registry() {
  static std::map<std::string, std::function<void()>> benchmarks;
  return benchmarks;
}

std::string with_range(const Figures& figures) {
  if (figures.size() == 1) return fmt::format("{:.3g}", figures.front());
  const auto [least, most] = std::ranges::minmax(figures);
  return fmt::format("{:.3g} ({:.3g} to {:.3g})", median(figures), least, most);
}

std::string verdict(const Figures& figures, std::optional<double> target) {
  return target ? fmt::format("; target {:g}: {}", *target, median(figures) <= *target ? "met" : "MISSED") : "";
}

}  // namespace

Benchmark::Benchmark(std::string name, std::function<void()> run) {
  registry().emplace(std::move(name), std::move(run));
}

std::vector<Figures> interleave(int rounds, const std::vector<Trial>& trials) {
  std::vector<Figures> figures(trials.size());
  for (int round = 0; round < rounds; ++round) {
    for (size_t i = 0; i < trials.size(); ++i) figures[i].push_back(trials[i]());
  }
  return figures;
}

double median(Figures figures) {
  std::ranges::sort(figures);
  return (figures[figures.size() / 2] + figures[(figures.size() - 1) / 2]) / 2;
}

void report(std::string_view work, const Figures& ours, std::string_view unit, std::optional<double> target) {
  fmt::print("  {}: {} {}{}\n", work, with_range(ours), unit, verdict(ours, target));
}

void report_mean(std::string_view work, const Figures& ours, std::string_view unit, std::optional<double> target) {
  const auto count = static_cast<double>(ours.size());
  const double mean = std::reduce(ours.begin(), ours.end()) / count;
  double squares = 0;
  for (const double figure : ours) squares += (figure - mean) * (figure - mean);
  const double error = std::sqrt(squares / (count - 1) / count);
  const bool doubtful = target && std::abs(mean - *target) < 2 * error;
  fmt::print("  {}: {:.2f} ± {:.2f} {}{}{}\n", work, mean, error, unit, verdict({mean}, target),
             doubtful ? ", but within the noise" : "");
}

void report_against(std::string_view work, const Figures& ours, std::string_view peer, const Figures& theirs,
                    std::string_view unit, std::optional<double> target_ratio) {
  Figures ratios(ours.size());
  std::ranges::transform(ours, theirs, ratios.begin(), std::divides());
  fmt::print("  {}: {:.3g} {} against {:.3g} for {}; ratio {}{}\n", work, median(ours), unit, median(theirs), peer,
             with_range(ratios), verdict(ratios, target_ratio));
}

tests::Arguments discarding_output(const tests::Arguments& command) {
  return tests::operator+({"sh", "-c", "exec \"$@\" >/dev/null", "sh"}, command);
}

tests::Outcome succeeded(tests::Outcome outcome) {
  if (outcome.status != 0) throw std::runtime_error("a command failed: " + outcome.out + outcome.err);
  return outcome;
}

double seconds_taken(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Trial seconds_of(const tests::Arguments& command) {
  return [command] { return seconds_taken([&] { succeeded(tests::run(discarding_output(command))); }); };
}

Usage usage_of(const tests::Arguments& command) {
  const tests::Arguments timed = tests::operator+({"time", "-f", "\n%U %S %M"}, discarding_output(command));
  std::string said;
  const double seconds = seconds_taken([&] { said = succeeded(tests::run(timed)).err; });
  double user = 0;
  double system = 0;
  double kibibytes = 0;
  std::istringstream(said.substr(said.rfind('\n', said.size() - 2))) >> user >> system >> kibibytes;
  return {seconds, user + system, kibibytes * 1024 / 1e6};
}

double cpu_seconds(Pid pid) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(number(pid), &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("a measured process is gone");
  }
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

double bpf_seconds(Pid pid) {
  constexpr std::string_view label = "run_time_ns:";
  double total_ns = 0;
  for (const auto& entry : std::filesystem::directory_iterator(fmt::format("/proc/{}/fdinfo", number(pid)))) {
    const std::string info = read_file(entry.path()).value_or("");
    if (const size_t found = info.find(label); found != std::string::npos)
      total_ns += std::stod(info.substr(found + label.size()));
  }
  return total_ns / 1e9;
}

double peak_resident_megabytes(Pid pid) {
  constexpr std::string_view label = "VmHWM:";
  const std::string status = read_file(fmt::format("/proc/{}/status", number(pid))).value();
  return std::stod(status.substr(status.find(label) + label.size())) * 1024 / 1e6;
}

}  // namespace jvmscope::bench

/// Runs the benchmarks whose names start with any argument, or all of them.
int main(int argc, char** argv) try {
  const std::vector<std::string> prefixes(argv + 1, argv + argc);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  int ran = 0;
  for (const auto& entry : jvmscope::bench::registry()) {
    const auto selects = [&](const std::string& prefix) { return entry.first.starts_with(prefix); };
    if (!prefixes.empty() && std::ranges::none_of(prefixes, selects)) continue;
    std::puts(entry.first.c_str());
    entry.second();
    ++ran;
  }
  if (ran == 0) throw std::runtime_error("no benchmark has such a name");
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
