// Opens the files that a command was given, told apart by their content.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "userspace/import/heap_dump.hpp"
#include "userspace/records/source.hpp"

namespace jvmscope::cli {

/// What a command does with files that are not recordings.
enum class GcLogs { refuse, read, follow };

/// Whether it is a file, and no pipe, device or name of a JVM.
bool is_on_disk(const std::string& path);

/// A command that reads heap dumps says what is to become of their fillers.
Result<std::unique_ptr<records::Source>> open_files(const std::vector<std::string>& paths, GcLogs logs,
                                                    std::optional<import::Fillers> heap_dumps = {});

}  // namespace jvmscope::cli
