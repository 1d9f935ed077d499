#include "tests/support/json_lines.hpp"

#include <sstream>

namespace jvmscope::tests {

std::vector<Json> objects_of(std::string_view type, const std::string& output) {
  std::vector<Json> objects;
  std::istringstream lines(output);
  for (std::string line; std::getline(lines, line);) {
    Json object = Json::parse(line);
    if (object.at("type").get<std::string>() == type) objects.push_back(std::move(object));
  }
  return objects;
}

}  // namespace jvmscope::tests
