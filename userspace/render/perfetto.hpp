// Tracks in Perfetto's trace format, as TrackEvent packets.
#pragma once

#include <functional>
#include <memory>

#include "userspace/view/trace.hpp"

namespace jvmscope::render {

/// `write` gets the file a packet at a time.
std::unique_ptr<view::TraceWriter> perfetto_writer(std::function<void(std::string_view)> write);

}  // namespace jvmscope::render
