#include "userspace/cli/values.hpp"

#include "tests/support/property.hpp"

namespace jvmscope::cli {
namespace {

using namespace std::chrono_literals;

TEST(Durations, AreReadInAnyUnitAndRefusedWithoutOne) {
  EXPECT_EQ(parse_duration("1h30m"), 90min);
  EXPECT_EQ(parse_duration("1.5"), 1500ms);
  for (const char* wrong : {"", "s", "-1s", "1m30", "1 s", "1e3", "nan", "10y", "99999d"})
    EXPECT_FALSE(parse_duration(wrong)) << wrong;
  EXPECT_PROPERTY([](uint32_t count) {
    RC_ASSERT(parse_duration(std::to_string(count) + "us") == std::chrono::microseconds(count));
  });
}

TEST(Moments, AreDurationsTimesOfDayOrDates) {
  EXPECT_EQ(parse_moment("90s").value().kind, analysis::Moment::Kind::elapsed);
  EXPECT_EQ(parse_moment("12:01:07.5").value().value, 12h + 1min + 7500ms);
  EXPECT_EQ(parse_moment("1970-01-03T00:01").value().value, 48h + 1min);
  for (const char* wrong : {"25:00", "12:01:", "12:01:60", "12:01pm"}) EXPECT_FALSE(parse_moment(wrong)) << wrong;
}

}  // namespace
}  // namespace jvmscope::cli
