#include "tests/support/watch.hpp"

namespace jvmscope::tests {

Watch::Watch(const std::string& view, const Child& jvm, const Arguments& options)
    : Child(jvmscope(Arguments{view, jvm.pid_text(), "--format", "json"} + options)) {
  const std::string first = read_line();
  if (objects_of("jvm", first).empty()) throw std::runtime_error("the view began with " + first);
}

std::vector<Json> Watch::next_interval() {
  const int64_t now_ns = Duration(std::chrono::system_clock::now().time_since_epoch()).count();
  Json interval;
  do {
    interval = Json::parse(read_line());
  } while (interval["type"] != "interval" ||
           interval["time_ns"].get<int64_t>() - interval["interval_ns"].get<int64_t>() < now_ns);

  std::vector<Json> threads(interval["threads"].get<size_t>());
  for (Json& thread : threads) thread = Json::parse(read_line());
  return threads;
}

std::string Watch::stop() {
  const Outcome outcome = interrupt();
  if (outcome.status != 0 || !outcome.err.empty()) {
    throw std::runtime_error(fmt::format("jvmscope exited with {}: {}", outcome.status, outcome.err));
  }
  return outcome.out;
}

Json named(const std::vector<Json>& objects, std::string_view name) {
  for (const Json& object : objects) {
    if (object.at("name") == std::string(name)) return object;
  }
  throw std::runtime_error(fmt::format("nothing is named \"{}\" in {}", name, Json(objects).dump()));
}

double total_ns(const Json& thread) {
  double total = 0;
  for (const Json& ns : thread.at("states_ns")) total += ns.get<double>();
  return total;
}

double share_of(const Json& thread, const std::vector<std::string>& states) {
  double part = 0;
  for (const std::string& state : states) part += thread.at("states_ns").at(state).get<double>();
  return part / total_ns(thread);
}

}  // namespace jvmscope::tests
