#include "userspace/view/jvm_tables.hpp"

#include "userspace/view/common_columns.hpp"

namespace jvmscope::view {
namespace {

using enum Column::Place;

struct Heading {
  int32_t pid;
  const records::Jvm* jvm;
};

struct TierName {
  const char* key;
  const char* source;
};

const TierName& tier_name(const records::Jvm& jvm) {
  static constexpr std::array names{TierName{"", ""}, TierName{"usdt", "USDT probes"}, TierName{"symbols", "symbols"},
                                    TierName{"counters", "performance counters"}, TierName{"log", "the GC log"}};
  return names[records::Jvm::Tier_IsValid(jvm.tier()) ? jvm.tier() : 0];
}

}  // namespace

Table jvm_list(std::vector<ListedJvm> jvms) {
  using Row = const ListedJvm&;
  static const Fields<ListedJvm> fields{
      {{"pid", "PID"}, [](Row jvm) { return int64_t{jvm.pid}; }},
      {{"user", "USER", "", 0, left}, [](Row jvm) { return jvm.user; }},
      {{"version", "VERSION", "", 0, left}, [](Row jvm) { return text_or_unknown(jvm.version); }},
      {{"collector", "COLLECTOR", "", 0, left}, [](Row jvm) { return text_or_unknown(jvm.collector); }},
      {{"resident_bytes", "RSS"}, [](Row jvm) { return Bytes{jvm.resident_bytes}; }},
      {{"uptime_ns", "UPTIME"}, [](Row jvm) { return Nanoseconds{jvm.uptime_ns}; }},
      {{"in_container", "CONTAINER", "", 0, left}, [](Row jvm) { return jvm.in_container; }},
      {{"main", "MAIN", "", 0, left}, [](Row jvm) { return text_or_unknown(jvm.main); }},
  };
  return {"jvm", Layout::rows, fields, std::move(jvms)};
}

Table jvm_heading(int32_t pid, const records::Jvm& jvm) {
  using Row = const Heading&;
  static const Fields<Heading> fields{
      {{"pid", "JVM"}, [](Row row) { return pid_cell(row.pid); }},
      {{"main", "main"}, [](Row row) { return text_or_unknown(row.jvm->main()); }},
      {{"version", "JDK"}, [](Row row) { return text_or_unknown(row.jvm->version()); }},
      {{"collector", "collector"}, [](Row row) { return text_or_unknown(row.jvm->collector()); }},
      {{"tier", ""}, [](Row row) { return text_or_unknown(tier_name(*row.jvm).key); }},
      {{"", "pauses from"}, [](Row row) { return text_or_unknown(tier_name(*row.jvm).source); }},
      {{"limitation", "limitation", "", 0, below}, [](Row row) { return text_or_unknown(row.jvm->limitation()); }},
  };
  return {"jvm", Layout::line, fields, std::vector{Heading{pid, &jvm}}};
}

std::string tier_key(const records::Jvm& jvm) {
  return tier_name(jvm).key;
}

Table loss_table(const records::Loss& loss) {
  static const Fields<records::Loss> fields{
      {{"count", ""}, [](const records::Loss& row) { return row.count(); }},
      {{"what", ""}, [](const records::Loss& row) { return row.what(); }},
      {{"", "lost:"}, [](const records::Loss& row) { return std::to_string(row.count()) + " " + row.what(); }},
      {{"first", ""}, [](const records::Loss& row) { return text_or_unknown(row.first()); }},
      {{"", "first", "", 0, below},
       [](const records::Loss& row) { return row.first().empty() ? Cell() : Cell("the first: " + row.first()); }},
  };
  return {"loss", Layout::line, fields, std::vector{loss}};
}

Table check_table(std::vector<Check> checks) {
  static const Fields<Check> fields{
      {{"name", "CHECK", "", 0, left}, [](const Check& check) { return check.subject; }},
      {{"available", "OK", "", 0, left}, [](const Check& check) { return check.available; }},
      {{"detail", "DETAIL", "", 0, left}, [](const Check& check) { return check.detail; }},
  };
  return {"check", Layout::rows, fields, std::move(checks)};
}

}  // namespace jvmscope::view
