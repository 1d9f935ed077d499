#include "userspace/view/pause_details.hpp"

#include "userspace/view/common_columns.hpp"
#include "userspace/view/pause_waterfall.hpp"
#include "userspace/view/verdict_text.hpp"

namespace jvmscope::view {
namespace {

using analysis::PauseAccount;
using Row = const GcEvent&;

template <class Item>
Cell list_of(const Fields<Item>& fields, std::vector<Item> items) {
  return std::make_shared<const Table>("", Layout::rows, fields, std::move(items));
}

template <class Item>
Cell object_of(const Fields<Item>& fields, Item item) {
  return std::make_shared<const Table>("", Layout::line, fields, std::vector{std::move(item)});
}

template <class Message>
std::vector<const Message*> pointers_to(const google::protobuf::RepeatedPtrField<Message>& messages) {
  return {messages.pointer_begin(), messages.pointer_end()};
}

Cell frames_cell(const google::protobuf::RepeatedPtrField<std::string>& frames) {
  return frames.empty() ? Cell() : Cell(std::vector<std::string>(frames.begin(), frames.end()));
}

template <class Item, class IdentityOf>
Fields<Item> identity_fields(IdentityOf identity_of) {
  return {
      {{"tid", ""}, [=](Item item) { return int64_t{identity_of(item).tid()}; }},
      {{"name", ""}, [=](Item item) { return identity_of(item).name(); }},
      {{"kind", ""}, [=](Item item) { return kind_name(identity_of(item).kind()); }},
  };
}

template <class Item, class LaneOf>
Fields<Item> lane_fields(LaneOf lane_of) {
  Fields<Item> fields = identity_fields<Item>([=](Item item) -> auto& { return lane_of(item).identity(); });
  add_state_fields(fields, [=](Item item) { return records::StateTimes::from(lane_of(item).states_ns()); });
  fields.push_back({{"minor_faults", ""}, [=](Item item) { return lane_of(item).minor_faults(); }});
  fields.push_back({{"major_faults", ""}, [=](Item item) { return lane_of(item).major_faults(); }});
  return fields;
}

Cell threads_cell(Row row) {
  using Thread = const records::PauseThread*;
  static const auto fields = lane_fields<Thread>([](Thread thread) -> auto& { return *thread; });
  return row.pause().threads().empty() ? Cell() : list_of(fields, pointers_to(row.pause().threads()));
}

Cell straggler_cell(Row row) {
  using Straggler = const records::Straggler*;
  static const auto fields = [] {
    auto all = lane_fields<Straggler>([](Straggler straggler) -> auto& { return straggler->thread(); });
    all.push_back({{"stack", ""}, [](Straggler straggler) { return frames_cell(straggler->stack()); }});
    return all;
  }();
  return row.pause().has_straggler() ? object_of(fields, &row.pause().straggler()) : Cell();
}

Cell requester_cell(Row row) {
  using Identity = const records::ThreadIdentity*;
  static const auto fields = identity_fields<Identity>([](Identity identity) -> auto& { return *identity; });
  return row.pause().has_requester() ? object_of(fields, &row.pause().requester()) : Cell();
}

Cell phases_cell(Row row) {
  using Phase = const records::Phase*;
  static const Fields<Phase> fields{
      {{"name", ""}, [](Phase phase) { return phase->name(); }},
      {{"total_ns", ""}, [](Phase phase) { return phase->total_ns(); }},
      {{"depth", ""}, [](Phase phase) { return cell_if<int64_t>(phase->has_start_ns(), phase->depth()); }},
      {{"start_ns", ""}, [](Phase phase) { return cell_if<int64_t>(phase->has_start_ns(), phase->start_ns()); }},
      {{"worker_ns", ""},
       [](Phase phase) {
         return phase->worker_ns().empty()
                    ? Cell()
                    : Cell(std::vector<int64_t>(phase->worker_ns().begin(), phase->worker_ns().end()));
       }},
  };
  return row.pause().phases().empty() ? Cell() : list_of(fields, pointers_to(row.pause().phases()));
}

Cell parts_cell(Row row) {
  using Part = std::pair<const PauseAccount*, PauseAccount::Part>;
  static const auto keys = [] {
    std::array<std::string, use_names.size()> all;
    for (size_t use = 0; use < all.size(); ++use) all[use] = std::string(use_names[use]) + "_ns";
    return all;
  }();
  static const auto fields = [] {
    Fields<Part> all{
        {{"name", ""}, [](Part part) { return std::string(part_names[part.second]); }},
        {{"total_ns", ""}, [](Part part) { return part.first->total(part.second); }},
    };
    for (size_t use = 0; use < keys.size(); ++use) {
      all.push_back({{keys[use], ""}, [use](Part part) { return part.first->ns[part.second][use]; }});
    }
    return all;
  }();
  const PauseAccount* account = &row.explanation->account;
  using enum PauseAccount::Part;
  return list_of<Part>(fields, {{account, reach}, {account, serial}, {account, parallel}, {account, wake}});
}

/// The messages that a map of times refers to, each with its time, longest first.
template <class Message>
std::vector<std::pair<const Message*, int64_t>> with_times(const google::protobuf::RepeatedPtrField<Message>& messages,
                                                           const std::map<uint32_t, int64_t>& times) {
  std::vector<std::pair<const Message*, int64_t>> items;
  for (const auto& [index, ns] : longest_first(times)) items.emplace_back(&messages[static_cast<int>(index)], ns);
  return items;
}

Cell holders_cell(Row row) {
  using Holder = std::pair<const records::CpuHolder*, int64_t>;
  static const Fields<Holder> fields{
      {{"pid", ""}, [](Holder holder) { return pid_cell(holder.first->pid()); }},
      {{"tid", ""}, [](Holder holder) { return pid_cell(holder.first->tid()); }},
      {{"process", ""}, [](Holder holder) { return holder.first->process(); }},
      {{"thread", ""}, [](Holder holder) { return holder.first->thread(); }},
      {{"total_ns", ""}, [](Holder holder) { return holder.second; }},
  };
  return list_of(fields, with_times(row.pause().holders(), row.explanation->account.holder_ns));
}

Cell blocks_cell(Row row) {
  using Block = std::pair<const records::Block*, int64_t>;
  static const Fields<Block> fields{
      {{"file", ""}, [](Block block) { return text_or_unknown(block.first->file()); }},
      {{"kernel_stack", ""}, [](Block block) { return frames_cell(block.first->kernel_stack()); }},
      {{"total_ns", ""}, [](Block block) { return block.second; }},
  };
  return list_of(fields, with_times(row.pause().blocks(), row.explanation->account.block_ns));
}

Cell account_cell(Row row) {
  using Event = const GcEvent*;
  const auto account = [](Event event) -> auto& { return event->explanation->account; };
  static const Fields<Event> fields{
      {{"parts", ""}, [](Event event) { return parts_cell(*event); }},
      {{"estimated_fault_ns", ""}, [=](Event event) { return account(event).estimated_fault_ns; }},
      {{"workers", ""}, [=](Event event) { return account(event).workers; }},
      {{"efficiency", ""}, [=](Event event) { return cell_of<double>(account(event).efficiency); }},
      {{"imbalance", ""}, [=](Event event) { return cell_of<double>(account(event).imbalance); }},
      {{"cpu_holders", ""}, [](Event event) { return holders_cell(*event); }},
      {{"blocks", ""}, [](Event event) { return blocks_cell(*event); }},
  };
  return row.explanation ? object_of(fields, &row) : Cell();
}

}  // namespace

void add_detail_fields(Fields<GcEvent>& fields) {
  constexpr auto json_only = Column::Place::json_only;
  fields.insert(fields.end(), {
                                  {{"requester", "", "", 0, json_only}, requester_cell},
                                  {{"straggler", "", "", 0, json_only}, straggler_cell},
                                  {{"phases", "", "", 0, json_only}, phases_cell},
                                  {{"threads", "", "", 0, json_only}, threads_cell},
                                  {{"account", "", "", 0, json_only}, account_cell},
                              });
}

}  // namespace jvmscope::view
