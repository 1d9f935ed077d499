// The tables of `cards`.
#pragma once

#include "userspace/analysis/card_statistics.hpp"
#include "userspace/view/table.hpp"

namespace jvmscope::view {

std::vector<const Column*> card_pause_columns();

/// Text shows them as the lines of one stream.
Table card_pause_table(analysis::CardPause pause, const records::Process& process);

Table card_summary_table(int32_t pid, const analysis::CardSummary& summary, const records::Process& process);

/// The one sentence for a collector whose pauses scan no cards. Nothing for the others.
std::optional<Table> no_card_table(int32_t pid, const records::Jvm& jvm);

}  // namespace jvmscope::view
