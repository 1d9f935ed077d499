// GC logs with known contents, written in each family's format, and what the importer reads from a log.
#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "userspace/analysis/gc_statistics.hpp"

namespace jvmscope::tests {

enum class LogFamily { legacy, unified, j9, old_j9 };
inline constexpr std::array log_families{LogFamily::legacy, LogFamily::unified, LogFamily::j9, LogFamily::old_j9};

/// A young collection. Sizes are in kilobytes.
struct PlantedPause {
  int64_t number;
  int64_t uptime_ms;
  int64_t duration_us;
  int64_t young_before = 8192;
  int64_t young_after = 512;
  int64_t old_before = 4096;
  int64_t old_after = 4352;
};

/// Pauses that are numbered from `first` and come a second apart. Number n takes n + 1 milliseconds.
std::vector<PlantedPause> steady_pauses(int64_t count, int64_t first = 0);

std::string write_log(LogFamily family, std::span<const PlantedPause> pauses);

struct Imported {
  std::vector<records::Record> records;
  analysis::GcStatistics statistics;
  std::string error;

  std::vector<records::Pause> gc_pauses() const;
  std::vector<int64_t> durations_us() const;
  std::vector<records::ConcurrentPhase> phases() const;
  records::Loss loss() const;
};

Imported import_files(const std::vector<std::string>& paths);
Imported import_text(std::string_view log);

}  // namespace jvmscope::tests
