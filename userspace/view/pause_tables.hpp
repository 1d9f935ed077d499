// The tables of `gc` that tell of single events: pauses, concurrent phases and allocation stalls.
#pragma once

#include "userspace/analysis/pause_verdict.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

/// A record of one of those kinds. A table of it points into what this points to.
struct GcEvent {
  const records::Record* record;
  const records::Process* process;
  std::optional<analysis::Explanation> explanation{};
  bool among_several = false;  // Text then says whose it is.
  bool drawn = false;          // Text then adds the waterfall.

  const records::Pause& pause() const { return record->pause(); }

  /// How long the application stood still, or failing that, the event's own duration.
  int64_t length_ns() const;
};

std::vector<const Column*> pause_columns();

/// "Young (Allocation Failure)", or the operation if it is not a collection.
std::string pause_title(const records::Pause& pause);

/// Text shows all three kinds as lines of one stream.
Table event_table(GcEvent event);

/// The same for a pause that will be listed again when it is over.
Table pause_so_far(GcEvent event);

/// Several pauses, without what goes below each.
Table pause_list(std::vector<GcEvent> pauses);

Table verdict_table(int32_t pid, const analysis::VerdictTotals& totals);

}  // namespace jvmscope::view
