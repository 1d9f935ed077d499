#include <gmock/gmock.h>

#include "tests/support/json_lines.hpp"
#include "tests/support/property.hpp"
#include "userspace/base/text.hpp"
#include "userspace/render/terminal_text.hpp"
#include "userspace/render/text_printer.hpp"
#include "userspace/view/prstat_tables.hpp"

namespace jvmscope::render {
namespace {

using namespace view;

std::string print(const std::unique_ptr<Printer>& printer, std::vector<std::string> names) {
  static const Fields<std::string> fields{
      {{"name", "NAME", "", 0, Column::Place::left}, [](const std::string& name) { return name; }},
      {{"times.busy", "BUSY"}, [](const std::string&) { return Share{25, 200}; }},
      {{"times.idle", ""}, [](const std::string&) { return Cell(); }},
  };
  std::string out;
  printer->print(Table("row", Layout::rows, fields, std::move(names)), out);
  return out;
}

TEST(Printers, OneTableGivesEveryFormat) {
  EXPECT_EQ(print(text_printer({}), {"注文", "order"}), "NAME   BUSY\n注文   12.5\norder  12.5\n");
  EXPECT_EQ(print(json_printer(), {"a"}), R"({"type":"row","name":"a","times":{"busy":25,"idle":null}})"
                                          "\n");
  EXPECT_EQ(print(csv_printer("row"), {"a"}), "name,times.busy,times.idle\na,25,\n");
  EXPECT_EQ(print(csv_printer("other"), {"a"}), "");
}

TEST(Printers, ANameIsNeverAFormulaOrAnEscapeSequence) {
  EXPECT_THAT(print(csv_printer("row"), {" =cmd(\"x\",1)\n"}),
              testing::EndsWith("\"' =cmd(\"\"x\"\",1)\\u000a\",25,\n"));
  EXPECT_EQ(printable("\x1b[2J\xC2\x9B\xE2\x80\xAE"), "\\u001b[2J\\u009b\\u202e");
}

TEST(Printers, AnyNameKeepsToItsLineAndComesBackFromJson) {
  EXPECT_PROPERTY([](const std::vector<char>& bytes) {
    const std::string name = valid_utf8({bytes.data(), bytes.size()});
    RC_ASSERT(tests::objects_of("row", print(json_printer(), {name})).at(0)["name"].get<std::string>() == name);
    for (const auto& printer : {text_printer({}), csv_printer("row")}) {
      RC_ASSERT(std::ranges::count_if(print(printer, {name}), [](unsigned char c) { return c < ' ' || c == 0x7F; }) ==
                2);
    }
  });
}

TEST(Units, KeepThreeOrFourFigures) {
  EXPECT_EQ(format_duration(212'400'000), "212.4 ms");
  EXPECT_EQ(format_duration(999'999'999), "1.00 s");
  EXPECT_EQ(format_bytes(2'040'109'466), "1.9G");
  EXPECT_EQ(format_bytes(1000), "1.0K");
  EXPECT_EQ(format_instant({43'267'412'999'999, -3600}), "11:01:07.412");
  EXPECT_PROPERTY([](int64_t bytes) { RC_ASSERT(format_bytes(bytes & INT64_MAX).size() <= 4U); });
}

TEST(Units, OfPrstatAreSolariss) {
  EXPECT_EQ(format_prstat_cell(Share{994, 10'000}), "9.9");
  EXPECT_EQ(format_prstat_cell(Share{996, 10'000}), "10");
  EXPECT_EQ(format_prstat_cell(Nanoseconds{3'725'000'000'000}), "1:02:05");
  EXPECT_EQ(format_prstat_count(999), "999");
  EXPECT_EQ(format_prstat_count(12'345), "12K");
  EXPECT_EQ(format_prstat_count(345'678), ".3M");
}

}  // namespace
}  // namespace jvmscope::render
