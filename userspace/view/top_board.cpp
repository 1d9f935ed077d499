#include "userspace/view/top_board.hpp"

#include <algorithm>

namespace jvmscope::view {
namespace {

constexpr size_t kept_history = 500;

template <class T>
void remember(std::deque<T>& history, T value) {
  if (history.size() == kept_history) history.pop_front();
  history.push_back(std::move(value));
}

}  // namespace

TopBoard::TopBoard(ThreadListing chosen) : listing(std::move(chosen)) {
  listing.fold_pools = true;
}

void TopBoard::add(const records::Record& record) {
  losses_ += record.loss().count();
  const records::ProcessKey key(record.process());
  if (record.description().has_jvm()) {
    jvms_[key].pid = key.pid;
    jvms_[key].process = std::make_shared<const records::Process>(record.description());
    ++version_;
  } else if (record.has_pause() && jvms_.contains(key)) {
    remember(jvms_[key].pauses, std::make_shared<const records::Record>(record));
  }
}

void TopBoard::add(const records::ProcessKey& key, analysis::Interval interval) {
  Jvm& jvm = jvms_.at(key);
  remember(jvm.longest_pauses_ns, interval.longest_pause_ns);
  jvm.interval = std::make_shared<const analysis::Interval>(std::move(interval));
  ++version_;
}

const TopBoard::Jvm* TopBoard::jvm() const {
  if (frozen_) return &*frozen_;
  return jvms_.empty() ? nullptr : &std::next(jvms_.begin(), static_cast<ptrdiff_t>(shown_ % jvms_.size()))->second;
}

void TopBoard::next_jvm() {
  frozen_.reset();
  ++shown_;
}

void TopBoard::toggle_frozen() {
  if (frozen_) {
    frozen_.reset();
  } else if (const Jvm* shown = jvm()) {
    frozen_ = *shown;
  }
}

void TopBoard::move_sort(int places) {
  const Jvm* shown = jvm();
  std::vector<const Column*> columns =
      thread_columns(shown != nullptr && shown->interval ? shown->interval->process.get() : nullptr);
  std::erase_if(columns, [](const Column* column) { return column->heading.empty(); });
  const auto index = std::ranges::find(columns, listing.sort, &Column::heading) - columns.begin();
  listing.sort = columns[(index + places + std::ssize(columns)) % std::ssize(columns)]->heading;
}

std::vector<ThreadRow> TopBoard::rows() const {
  const Jvm* shown = jvm();
  return shown != nullptr && shown->interval ? list_threads(*shown->interval, listing) : std::vector<ThreadRow>();
}

std::vector<GcEvent> TopBoard::pauses() const {
  std::vector<GcEvent> events;
  const Jvm* shown = jvm();
  if (shown == nullptr) return events;
  for (auto record = shown->pauses.rbegin(); record != shown->pauses.rend(); ++record) {
    events.push_back({record->get(), shown->process.get(), analysis::explain(**record, *shown->process)});
  }
  return events;
}

}  // namespace jvmscope::view
