// `serve`, held against the JVMs' logs and MXBeans, and read by a real Prometheus.
#include <gmock/gmock.h>

#include <csignal>
#include <regex>
#include <thread>

#include "tests/support/json_lines.hpp"
#include "tests/support/pid_namespace.hpp"
#include "tests/support/safepoint_log.hpp"
#include "tests/support/scratch.hpp"

namespace jvmscope::tests {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;
using testing::Not;

std::string prometheus_program(std::string_view name) {
  return std::filesystem::path(jvmscope({}).front()).parent_path() / "prometheus" / name;
}

bool eventually(const std::function<bool()>& condition) {
  for (const auto limit = std::chrono::steady_clock::now() + 60s; std::chrono::steady_clock::now() < limit;
       std::this_thread::sleep_for(50ms)) {
    if (condition()) return true;
  }
  return false;
}

/// The address in the line of its diagnostics that starts with `lead`.
std::string address_of(Child& server, std::string_view lead) {
  server.await_err(lead);
  const std::string rest = server.read_err_line();
  return rest.substr(0, rest.find('/'));
}

class Serve : public testing::Test {
 protected:
  void SetUp() override {
    REQUIRE_ROOT();
    REQUIRE_THAT(std::filesystem::exists(prometheus_program("promtool")), "run scripts/install-prometheus");
    host.emplace();
  }

  std::unique_ptr<Child> start_jvm(const Arguments& flags, const Arguments& program = {"Service", "4", "0"}) {
    auto jvm = std::make_unique<Child>(host->inside(default_jdk.java(flags, program)));
    jvm->await_out("ready\n");
    return jvm;
  }

  void start_serving(const Arguments& wrapper = {}) {
    server.emplace(host->inside(wrapper + jvmscope({"serve", "--listen", "127.0.0.1:0", "-i", "100ms"})));
    address = address_of(*server, "serving http://");
  }

  std::string scrape() const {
    return run({"curl", "--silent", "--noproxy", "*", "http://" + address + "/metrics"}).out;
  }

  /// The sum of the series whose lines hold all of `parts`.
  double sum(const Arguments& parts) const {
    std::istringstream lines(scrape());
    double total = 0;
    for (std::string line; std::getline(lines, line);) {
      const auto has = [&](const std::string& part) { return line.find(part) != std::string::npos; };
      if (!line.starts_with('#') && std::ranges::all_of(parts, has)) total += std::stod(line.substr(line.rfind(' ')));
    }
    return total;
  }

  Scratch scratch;
  std::optional<PidNamespace> host;
  std::optional<Child> server;
  std::string address;
};

TEST_F(Serve, PrometheusCountsThePausesOfTwoJvmsAsTheirLogsDo) {
  const auto logging = [&](const char* collector, const char* log) {
    return Arguments{collector, "-Xmx64m", "-Xmn16m"} + safepoint_log_flags(default_jdk, scratch / log);
  };
  const auto early = start_jvm(logging("-XX:+UseParallelGC", "early.log"), {"Churn"});
  start_serving();
  const auto late = start_jvm(logging("-XX:+UseSerialGC", "late.log"), {"Churn"});
  server->await_err("following JVM " + PidNamespace::inner_pid(*late));

  const std::string settings = fmt::format(
      "{{global: {{scrape_interval: 250ms}}, rule_files: [{}/deploy/alerts.yml],"
      " scrape_configs: [{{job_name: jvmscope, static_configs: [{{targets: ['{}']}}]}}]}}",
      JVMSCOPE_SOURCES, address);
  Child prometheus({prometheus_program("prometheus"), "--config.file=" + scratch.write("prometheus.yml", settings),
                    "--storage.tsdb.path=" + scratch / "data", "--web.listen-address=127.0.0.1:0"});
  const std::string url = "http://" + address_of(prometheus, "msg=\"Listening on\" address=");
  const auto query = [&](const std::string& expression) {
    const Outcome answer = run({prometheus_program("promtool"), "query", "instant", "--format=json", url, expression});
    return answer.status == 0 ? Json::parse(answer.out) : Json::array();
  };
  ASSERT_TRUE(eventually([&] { return !query("jvmscope_jvms == 2").empty(); }));

  for (const auto& [jvm, log, megabytes] :
       {std::tuple(early.get(), "early.log", "100"), std::tuple(late.get(), "late.log", "300")}) {
    jvm->ask(std::string("allocate ") + megabytes);
    const auto logged = std::ranges::count_if(read_safepoint_log(scratch / log),
                                              [](const auto& safepoint) { return safepoint.gc_ns.has_value(); });
    ASSERT_GT(logged, 4);
    const std::string count =
        fmt::format("sum(jvm_gc_collection_seconds_count{{pid='{}'}})", PidNamespace::inner_pid(*jvm));
    EXPECT_TRUE(eventually([&] { return !query(fmt::format("{} == {}", count, logged)).empty(); }))
        << logged << query(count);
    EXPECT_FALSE(
        query(fmt::format("sum(jvmscope_pause_seconds_count{{pid='{}'}}) >= {}", PidNamespace::inner_pid(*jvm), logged))
            .empty());
  }

  const Json dashboard = Json::parse(read_file(JVMSCOPE_SOURCES "/deploy/grafana-dashboard.json").value());
  for (const Json& panel : dashboard.at("panels")) {
    for (const Json& target : panel.at("targets")) {
      std::string expression =
          std::regex_replace(target.at("expr").get<std::string>(), std::regex(R"(\$__rate_interval)"), "5m");
      expression = std::regex_replace(expression, std::regex(R"(\$(instance|main))"), ".*");
      ASSERT_TRUE(eventually([&] { return !query(expression).empty(); })) << expression;
    }
  }

  const std::string late_label = "pid=\"" + PidNamespace::inner_pid(*late) + '"';
  late->finish();
  EXPECT_TRUE(eventually([&] { return sum({"jvmscope_jvms"}) == 1; }));
  EXPECT_THAT(scrape(), Not(HasSubstr(late_label)));
  PidNamespace::signal(*server, SIGTERM);
  EXPECT_EQ(server->finish().status, 0);
}

TEST_F(Serve, NamesAndFiguresAreThoseOfTheMxBeans) {
  start_serving();
  for (const char* collector : {"-XX:+UseG1GC", "-XX:+UseParallelGC", "-XX:+UseSerialGC"}) {
    SCOPED_TRACE(collector);
    const auto jvm = start_jvm({collector, "-Xms256m", "-Xmx256m", "-Xmn128m"});
    const std::string pid = PidNamespace::inner_pid(*jvm);
    server->await_err("following JVM " + pid);
    jvm->ask("beans");
    jvm->ask("gc");
    const Json beans = Json::parse(jvm->ask("beans"));
    const std::string label = "{pid=\"" + pid + '"';
    ASSERT_TRUE(eventually([&] {
      return sum({"jvm_classes_loaded_total" + label}) >= beans["classes"] &&
             sum({"jvm_gc_collection_seconds_count" + label}) > 0;
    }));

    int named = 0;
    for (const auto& [name, figure] : beans.items()) {
      const bool is_old = name.ends_with(" Gen");
      if (is_old) {
        EXPECT_TRUE(eventually([&] {
          return std::abs(sum({"jvm_memory_pool_used_bytes" + label, '"' + name + '"'}) - figure.get<double>()) < 300e3;
        })) << name;
      } else if (name == "G1 Old Generation" || name.find("MarkSweep") != std::string::npos) {
        EXPECT_EQ(sum({"jvm_gc_collection_seconds_count" + label, '"' + name + '"'}), figure);
      }
      named += scrape().find('"' + name + '"') != std::string::npos ? 1 : 0;
    }
    EXPECT_GE(named, 6) << "two collectors, the heap's three pools and Metaspace, of " << beans;
    // The bean counts Reference Handler, Signal Dispatcher and Notification Thread, which here are the VM's.
    EXPECT_EQ(sum({"jvm_threads_current" + label}) + 3, beans["threads"]);
    EXPECT_EQ(sum({"jvm_memory_max_bytes" + label}), 256 << 20);
    jvm->finish();
  }
}

TEST_F(Serve, LabelsStayBoundedAndHostileNamesStayText) {
  const auto jvm = start_jvm({});
  start_serving();
  jvm->ask("first 500 a\"} 1\\n\x1b[2J");
  jvm->ask("jobs 300");
  ASSERT_TRUE(eventually([&] { return scrape().find("(other threads)") != std::string::npos; }));

  const std::string metrics = scrape();
  EXPECT_THAT(metrics, Not(HasSubstr("\x1b")));
  EXPECT_NEAR(sum({"jvmscope_thread_state_seconds_total", R"(pool="a\"} 1\\n\\u001b[2J")", "state=\"user\""}) +
                  sum({"jvmscope_thread_state_seconds_total", R"(pool="a\"} 1\\n\\u001b[2J")", "state=\"system\""}),
              0.5, 0.2);
  EXPECT_LT(std::ranges::count(metrics, '\n'), 900);
  const Outcome check = run(
      {"sh", "-c", R"("$0" check metrics <"$1")", prometheus_program("promtool"), scratch.write("metrics", metrics)});
  EXPECT_EQ(check.status, 0) << check.err;
}

TEST_F(Serve, TheCapabilitiesOfItsUnitAreEnoughForAnotherUsersJvm) {
  std::smatch listed;
  const std::string unit = read_file(JVMSCOPE_SOURCES "/deploy/jvmscope.service").value();
  ASSERT_TRUE(std::regex_search(unit, listed, std::regex("CapabilityBoundingSet=(.*)")));
  std::string capabilities = "-all" + std::regex_replace(listed.str(1), std::regex(" ?CAP_"), ",+");
  std::ranges::transform(capabilities, capabilities.begin(), [](unsigned char c) { return std::tolower(c); });
  start_serving({"setpriv", "--no-new-privs", "--bounding-set=" + capabilities});

  // From its source, since the build may lie where others cannot look.
  std::filesystem::permissions(scratch.path(), std::filesystem::perms::others_exec, std::filesystem::perm_options::add);
  std::filesystem::copy(JVMSCOPE_SOURCES "/tests/workloads/Churn.java", scratch.path());
  Child jvm(host->inside({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                          default_jdk.home() / "bin/java", "-XX:-UsePerfData", scratch / "Churn.java"}));
  jvm.await_out("ready\n");
  server->await_err("pauses from USDT probes");
  jvm.ask("gc");
  EXPECT_TRUE(eventually([&] { return sum({"jvm_gc_collection_seconds_count", "G1 Old Generation"}) == 1; }));
}

TEST_F(Serve, ABadOrTakenAddressIsNamed) {
  start_serving();
  const auto listen = [&](const std::string& where) {
    return run(host->inside(jvmscope({"serve", "--listen", where, "-d", "1s"})));
  };
  EXPECT_THAT(listen(address).err, HasSubstr("cannot listen on " + address + ": Address already in use"));
  for (const char* bad : {"9710", ":9710", "127.0.0.1", "127.0.0.1:65536"}) EXPECT_EQ(listen(bad).status, 2) << bad;
}

TEST_F(Serve, TheAlertRulesPassTheirTests) {
  const Outcome outcome =
      run({prometheus_program("promtool"), "test", "rules", JVMSCOPE_SOURCES "/tests/deploy/alerts_test.yml"});
  EXPECT_EQ(outcome.status, 0) << outcome.out << outcome.err;
}

}  // namespace
}  // namespace jvmscope::tests
