// jvmscope serve: Prometheus metrics for every JVM on the host.
#include <mutex>

#include "userspace/cli/jvm_news.hpp"
#include "userspace/cli/session.hpp"
#include "userspace/cli/values.hpp"
#include "userspace/host/http_server.hpp"
#include "userspace/host/process.hpp"
#include "userspace/render/prometheus.hpp"
#include "userspace/view/jvm_tables.hpp"

namespace jvmscope::cli {
namespace {

view::OwnCost own_cost() {
  const Pid self{getpid()};
  return {host::read_cpu_time(self).value_or(Duration()),
          host::read_stat(self).value_or(host::ProcessStat()).resident_bytes};
}

class Serve final : public Command {
 public:
  Usage usage() override {
    Usage usage{"serve",
                "Prometheus metrics for every JVM on the host",
                "SOURCE",
                "Pids, part of a main class or jar name, or -- COMMAND... Default: every JVM, present and future",
                {}};
    usage.options.push_back(option("--listen", "ADDRESS:PORT", "Default: " + address_, address_, parse_text));
    session_.declare(usage.options);
    std::ranges::find(usage.options, "-i,--interval", &Option::names)->help =
        "How often threads and the heap are sampled. Default: 2.5s";
    std::erase_if(usage.options,
                  [](const Option& option) { return option.names == "--from" || option.names == "--to"; });
    return usage;
  }

  Result<int> run(const Operands& operands) override {
    const auto server = TRY(
        host::HttpServer::listen(address_, {"/metrics", render::prometheus_content_type, [this] { return scrape(); }}));
    session_.capture.revisits_per_sample = 0;  // They would be most of its cost, and an idle thread adds to no rate.
    // It divides the usual periods of scraping, so each scrape finds as many new samples as the last, and rates are
    // even.
    session_.capture.interval = std::chrono::milliseconds(2500);
    session_.every_jvm = operands.words.empty() && operands.launch.empty();
    Session session = TRY(Session::open(session_, {}, operands));
    if (!session.is_live()) return fail_usage("serve is for running JVMs: `jvmscope report` shows a file");

    bool started = false;
    const auto start_once_attached = [&] {
      if (!std::exchange(started, true)) {
        server->start();
        notify("serving " + server->url());
      }
      return Result<>();
    };
    TRY(session.run(std::bind_front(&Serve::take, this), start_once_attached));
    return session.finish(done);
  }

 private:
  void take(const records::Record& record) {
    news_.add(record);
    // After the first of its kind, a loss is only counted, or it could fill the journal.
    if (record.has_loss() && !totals_.losses.contains(record.loss().what()))
      notify(render::format_line(view::loss_table(record.loss()), 0));
    const std::scoped_lock lock(mutex_);
    totals_.add(record);
  }

  std::string scrape() {
    const view::OwnCost cost = own_cost();
    std::unique_lock lock(mutex_);
    const std::vector<view::Metric> metrics = view::host_metrics(totals_, cost);
    lock.unlock();
    return render::prometheus_text(metrics);
  }

  SessionOptions session_;
  std::string address_ = "127.0.0.1:9710";
  JvmNews news_{"following"};
  std::mutex mutex_;  // Keeps the server from reading the totals while they change.
  analysis::HostTotals totals_;
};

}  // namespace

std::unique_ptr<Command> serve_command() {
  return std::make_unique<Serve>();
}

}  // namespace jvmscope::cli
