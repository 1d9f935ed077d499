// A report as one HTML page that needs nothing else: its data in JSON, and the program in page/ that draws it.
#pragma once

#include "userspace/view/report.hpp"

namespace jvmscope::render {

std::string html_page(const view::Report& report);

}  // namespace jvmscope::render
