#include "userspace/view/metrics.hpp"

#include <fmt/format.h>

#include "userspace/view/common_columns.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::view {
namespace {

using analysis::Histogram;
using analysis::JvmTotals;
using records::Collection;
using records::MemoryPool;
using records::ProcessSample;

/// What the JVM's MXBeans call a collector's parts.
struct BeanNames {
  std::string_view collector, young, full, cycle, eden{}, survivor{}, old{};
};

const BeanNames& bean_names(const JvmTotals& jvm) {
  static constexpr std::array all{
      BeanNames{"G1", "G1 Young Generation", "G1 Old Generation", "G1 Concurrent GC", "G1 Eden Space",
                "G1 Survivor Space", "G1 Old Gen"},
      BeanNames{"Parallel", "PS Scavenge", "PS MarkSweep", "PS MarkSweep", "PS Eden Space", "PS Survivor Space",
                "PS Old Gen"},
      BeanNames{"Serial", "Copy", "MarkSweepCompact", "MarkSweepCompact", "Eden Space", "Survivor Space",
                "Tenured Gen"},
      BeanNames{"CMS", "ParNew", "ConcurrentMarkSweep", "ConcurrentMarkSweep", "Par Eden Space", "Par Survivor Space",
                "CMS Old Gen"},
      BeanNames{"ZGC", "ZGC Pauses", "ZGC Pauses", "ZGC Pauses", "", "", "ZGC Old Generation"},
      BeanNames{"Shenandoah", "Shenandoah Pauses", "Shenandoah Pauses", "Shenandoah Pauses", "", "",
                "Shenandoah Old Gen"},
      BeanNames{"", "unknown", "unknown", "unknown"},
  };
  return *std::ranges::find(all.begin(), all.end() - 1, jvm.process.jvm().collector(), &BeanNames::collector);
}

double seconds(int64_t ns) {
  return static_cast<double>(ns) / 1e9;
}

/// Adds one JVM's samples to one metric.
struct Samples {
  Metric& metric;
  std::shared_ptr<const Labels> jvm;
  int64_t start_ns;

  void add(double value, Labels labels = {}, std::string_view suffix = {}) const {
    metric.samples.push_back({jvm, std::move(labels), value, suffix});
  }
  void add_if(bool known, int64_t value, Labels labels = {}) const {
    if (known) add(static_cast<double>(value), std::move(labels));
  }
  void add_summary(const Histogram& histogram, const Labels& labels) const {
    add(seconds(histogram.total_ns), labels, "_sum");
    add(static_cast<double>(histogram.count), labels, "_count");
  }
  void add_histogram(const Histogram& histogram, const Labels& labels = {}) const {
    for (size_t i = 0; i <= histogram.at_most.size(); ++i) {
      const bool last = i == histogram.at_most.size();
      Labels bucket = labels;
      bucket.emplace_back("le", last ? "+Inf" : fmt::to_string(seconds(Histogram::bounds_ms[i] * 1'000'000)));
      add(static_cast<double>(last ? histogram.count : histogram.at_most[i]), std::move(bucket), "_bucket");
    }
    add_summary(histogram, labels);
  }
};

using Out = const Samples&;
using Jvm = const JvmTotals&;

bool sees_pauses(Jvm jvm) {
  return jvm.process.jvm().tier() != records::Jvm::NO_PAUSES;
}

// Each series is there from 0, or `increase` would miss the first pause of its kind.
void add_pauses(Jvm jvm, Out out) {
  if (!sees_pauses(jvm)) return;
  auto all = jvm.pauses;
  all[std::nullopt];
  for (int verdict = 0; verdict <= static_cast<int>(analysis::Verdict::unexplained); ++verdict) {
    if (jvm.process.jvm().tier() != records::Jvm::COUNTERS) all[static_cast<analysis::Verdict>(verdict)];
  }
  for (const auto& [verdict, histogram] : all) {
    out.add_histogram(histogram, {{"verdict", std::string(verdict ? name_of(*verdict) : "unknown")}});
  }
}

void add_collections(Jvm jvm, Out out) {
  if (!sees_pauses(jvm)) return;
  const BeanNames& names = bean_names(jvm);
  std::map<std::string_view, Histogram> beans{{names.young, {}}, {names.full, {}}, {names.cycle, {}}};
  for (const auto& [scope, part] : jvm.collections) {
    Histogram& bean = beans[scope == Collection::FULL         ? names.full
                            : scope == Collection::CYCLE_STEP ? names.cycle
                                                              : names.young];
    bean.count += part.count;
    bean.total_ns += part.total_ns;
  }
  for (const auto& [name, bean] : beans) out.add_summary(bean, {{"gc", std::string(name)}});
}

template <bool committed, bool whole_heap>
void add_memory(Jvm jvm, Out out) {
  const BeanNames& beans = bean_names(jvm);
  const std::array<std::string_view, MemoryPool::Kind_ARRAYSIZE> names{"",        beans.eden,  beans.survivor,
                                                                       beans.old, "Metaspace", "CodeCache"};
  for (const MemoryPool& pool : jvm.gauges.pools()) {
    if (whole_heap ? pool.kind() != MemoryPool::HEAP
                   : !MemoryPool::Kind_IsValid(pool.kind()) || names[pool.kind()].empty())
      continue;
    out.add_if(committed ? pool.has_committed_bytes() : pool.has_used_bytes(),
               committed ? pool.committed_bytes() : pool.used_bytes(),
               whole_heap ? Labels{{"area", "heap"}} : Labels{{"pool", std::string(names[pool.kind()])}});
  }
}

void add_java_threads(Jvm jvm, Out out) {
  int64_t count = 0;
  for (size_t i = 0; i < jvm.pools.size(); ++i)
    count += jvm.labels.all()[i].kind == records::JAVA ? jvm.pools[i].threads : 0;
  out.add_if(count > 0, count);
}

/// `add` gets each pool with its labels.
template <class Add>
auto by_pool(Add add) {
  return [add](Jvm jvm, Out out) {
    for (size_t i = 0; i < jvm.pools.size(); ++i) {
      const auto& label = jvm.labels.all()[i];
      add(jvm.pools[i], Labels{{"kind", kind_name(label.kind)}, {"pool", label.name}}, out);
    }
  };
}

void add_states(const analysis::PoolTotal& pool, Labels labels, Out out) {
  labels.emplace_back("state", "");
  for (size_t state = 0; state < pool.work.states.size(); ++state) {
    labels.back().second = state_name(static_cast<records::Microstate>(state));
    out.add(seconds(pool.work.states[state]), labels);
  }
}

auto gauge(bool (ProcessSample::*has)() const, int64_t (ProcessSample::*value)() const, const Labels& labels = {}) {
  return [=](Jvm jvm, Out out) { out.add_if((jvm.gauges.*has)(), (jvm.gauges.*value)(), labels); };
}

struct JvmMetric {
  Metric metric;
  std::function<void(Jvm, Out)> add;
};

const std::vector<JvmMetric> jvm_metrics{
    {{"jvmscope_pause_seconds", "histogram",
      "How long the application stood still at each safepoint, by why it took that long."},
     add_pauses},
    {{"jvmscope_time_to_safepoint_seconds", "histogram", "How long it took to bring every thread to the safepoint."},
     [](Jvm jvm, Out out) {
       if (sees_pauses(jvm)) out.add_histogram(jvm.reaches);
     }},
    {{"jvmscope_unfinished_pause_seconds", "gauge",
      "The age of a safepoint that has lasted over a second and goes on, or 0."},
     [](Jvm jvm, Out out) {
       if (sees_pauses(jvm)) out.add(seconds(jvm.unfinished_pause_ns));
     }},
    {{"jvmscope_allocation_stall_seconds", "summary",
      "How long threads waited for a concurrent collector to free memory."},
     [](Jvm jvm, Out out) {
       if (jvm.stalls.count > 0) out.add_summary(jvm.stalls, {});
     }},
    {{"jvmscope_heap_after_gc_bytes", "gauge", "The heap in use after the last young, mixed or full collection."},
     [](Jvm jvm, Out out) {
       out.add_if(jvm.heap_after_collection.has_value(), jvm.heap_after_collection.value_or(0));
     }},
    {{"jvmscope_thread_state_seconds_total", "counter", "The time that a pool's threads spent in each state."},
     by_pool(add_states)},
    {{"jvmscope_thread_allocated_bytes_total", "counter", "The heap memory that a pool's threads allocated."},
     by_pool([](const analysis::PoolTotal& pool, Labels labels, Out out) {
       out.add_if(pool.work.allocated_bytes.has_value(), pool.work.allocated_bytes.value_or(0), std::move(labels));
     })},
    {{"jvmscope_threads", "gauge", "The living threads of a pool."},
     by_pool([](const analysis::PoolTotal& pool, Labels labels, Out out) {
       out.add_if(true, pool.threads, std::move(labels));
     })},
    {{"jvm_runtime_info", "gauge", "The JVM's version and collector, and where its pauses come from."},
     [](Jvm jvm, Out out) {
       const records::Jvm& facts = jvm.process.jvm();
       out.add(1, {{"version", facts.version()},
                   {"collector", facts.collector()},
                   {"tier", tier_key(facts)},
                   {"user", jvm.process.user()}});
     }},
    {{"jvm_gc_collection_seconds", "summary", "The pauses of each collector, timed as the GC log would."},
     add_collections},
    {{"jvm_memory_used_bytes", "gauge", "The heap in use."}, add_memory<false, true>},
    {{"jvm_memory_committed_bytes", "gauge", "The heap that is committed."}, add_memory<true, true>},
    {{"jvm_memory_max_bytes", "gauge", "The most that the heap may grow to."},
     gauge(&ProcessSample::has_heap_max_bytes, &ProcessSample::heap_max_bytes, {{"area", "heap"}})},
    {{"jvm_memory_pool_used_bytes", "gauge", "The part of a memory pool that is in use."}, add_memory<false, false>},
    {{"jvm_memory_pool_committed_bytes", "gauge", "The part of a memory pool that is committed."},
     add_memory<true, false>},
    {{"jvm_classes_loaded_total", "counter", "The classes loaded since the JVM started."},
     gauge(&ProcessSample::has_classes_loaded, &ProcessSample::classes_loaded)},
    {{"jvm_classes_unloaded_total", "counter", "The classes unloaded since the JVM started."},
     gauge(&ProcessSample::has_classes_unloaded, &ProcessSample::classes_unloaded)},
    {{"jvm_classes_currently_loaded", "gauge", "The classes that are loaded now."},
     [](Jvm jvm, Out out) {
       out.add_if(jvm.gauges.has_classes_loaded() && jvm.gauges.has_classes_unloaded(),
                  jvm.gauges.classes_loaded() - jvm.gauges.classes_unloaded());
     }},
    {{"jvm_threads_current", "gauge", "The living Java threads, without virtual ones."}, add_java_threads},
    {{"process_cpu_seconds_total", "counter", "The JVM's CPU time since it started."},
     [](Jvm jvm, Out out) {
       if (jvm.gauges.has_cpu_ns()) out.add(seconds(jvm.gauges.cpu_ns()));
     }},
    {{"process_resident_memory_bytes", "gauge", "The JVM's resident memory."},
     gauge(&ProcessSample::has_resident_bytes, &ProcessSample::resident_bytes)},
    {{"process_virtual_memory_bytes", "gauge", "The JVM's address space."},
     gauge(&ProcessSample::has_virtual_bytes, &ProcessSample::virtual_bytes)},
    {{"process_start_time_seconds", "gauge", "When the JVM started, since 1970."},
     [](Jvm, Out out) { out.add(seconds(out.start_ns)); }},
};

}  // namespace

std::vector<Metric> host_metrics(const analysis::HostTotals& totals, const OwnCost& cost) {
  std::vector<Metric> metrics;
  std::ranges::transform(jvm_metrics, std::back_inserter(metrics), &JvmMetric::metric);
  double jvms = 0;
  for (const auto& [key, jvm] : totals.jvms) {
    if (!jvm.process.has_jvm()) continue;
    ++jvms;
    const std::string& main = jvm.process.jvm().main();
    const auto labels = std::make_shared<const Labels>(
        Labels{{"pid", std::to_string(key.pid)}, {"main", main.empty() ? jvm.process.command() : main}});
    for (size_t i = 0; i < jvm_metrics.size(); ++i) jvm_metrics[i].add(jvm, {metrics[i], labels, key.start_ns});
  }

  const auto add_own = [&](Metric metric, double value) {
    metrics.emplace_back(std::move(metric)).samples.push_back({nullptr, {}, value});
  };
  add_own({"jvmscope_jvms", "gauge", "The JVMs that are followed."}, jvms);
  add_own({"jvmscope_own_cpu_seconds_total", "counter", "jvmscope's CPU time, without that of its BPF programs."},
          seconds(cost.cpu.count()));
  add_own({"jvmscope_own_resident_memory_bytes", "gauge", "jvmscope's resident memory."},
          static_cast<double>(cost.resident_bytes));
  Metric losses{"jvmscope_lost_by_kind_total", "counter", "The same by what was lost."};
  double lost = 0;
  for (const auto& [what, count] : totals.losses) {
    losses.samples.push_back({nullptr, {{"what", what}}, static_cast<double>(count)});
    lost += static_cast<double>(count);
  }
  add_own({"jvmscope_lost_total", "counter", "Events that happened and are missing from the other metrics."}, lost);
  metrics.push_back(std::move(losses));
  return metrics;
}

}  // namespace jvmscope::view
