// Quantities as a person reads them, to three or four figures.
#pragma once

#include <string>

#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// "212.4 ms"
std::string format_duration(int64_t ns);

/// "1.9G", in powers of 1024.
std::string format_bytes(int64_t bytes);

/// "37.5", in per cent.
std::string format_share(Share share);

/// "12:01:07.412"
std::string format_instant(Instant instant);

/// "-" for what is unknown. The text of a string is not made safe for a terminal here.
std::string format_cell(const Cell& cell);

/// The number that JSON and CSV give, for a cell that has a unit.
std::optional<int64_t> plain_number(const Cell& cell);

}  // namespace jvmscope::view
