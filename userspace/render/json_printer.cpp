#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>

#include "userspace/render/printer.hpp"
#include "userspace/view/units.hpp"

namespace jvmscope::render {
namespace {

using view::Table;

class JsonPrinter final : public Printer {
 public:
  bool print(const Table& table, std::string& out) override {
    for (size_t row = 0; row < table.size(); ++row) {
      buffer_.Clear();
      writer_.Reset(buffer_);
      write_object(table, row);
      out.append(buffer_.GetString(), buffer_.GetSize()).push_back('\n');
    }
    return true;
  }

 private:
  void write_text(std::string_view text) { writer_.String(text.data(), static_cast<rapidjson::SizeType>(text.size())); }

  void write_object(const Table& table, size_t row) {
    writer_.StartObject();
    if (!table.type().empty()) {
      write_text("type");
      write_text(table.type());
    }
    std::string_view open_group;
    for (size_t column = 0; column < table.columns().size(); ++column) {
      const std::string_view key = table.columns()[column]->key;
      if (key.empty()) continue;
      const size_t dot = key.find('.');
      const std::string_view group = key.substr(0, dot == std::string_view::npos ? 0 : dot);
      if (group != open_group) {
        if (!open_group.empty()) writer_.EndObject();
        if (!group.empty()) {
          write_text(group);
          writer_.StartObject();
        }
        open_group = group;
      }
      write_text(key.substr(dot + 1));
      write_cell(table.cell(row, column));
    }
    if (!open_group.empty()) writer_.EndObject();
    writer_.EndObject();
  }

  void write_nested(const Table& table) {
    const bool single = table.layout() == view::Layout::line || table.layout() == view::Layout::facts;
    if (!single) writer_.StartArray();
    for (size_t row = 0; row < table.size(); ++row) write_object(table, row);
    if (!single) writer_.EndArray();
  }

  void write_cell(const view::Cell& cell) {
    if (const auto number = view::plain_number(cell)) {
      writer_.Int64(*number);
    } else if (const auto* text = std::get_if<std::string>(&cell)) {
      write_text(*text);
    } else if (const auto* flag = std::get_if<bool>(&cell)) {
      writer_.Bool(*flag);
    } else if (const auto* real = std::get_if<double>(&cell); real != nullptr && std::isfinite(*real)) {
      writer_.Double(*real);
    } else if (const auto* texts = std::get_if<std::vector<std::string>>(&cell)) {
      writer_.StartArray();
      for (const std::string& element : *texts) write_text(element);
      writer_.EndArray();
    } else if (const auto* numbers = std::get_if<std::vector<int64_t>>(&cell)) {
      writer_.StartArray();
      for (const int64_t element : *numbers) writer_.Int64(element);
      writer_.EndArray();
    } else if (const auto* nested = std::get_if<view::Nested>(&cell)) {
      write_nested(**nested);
    } else {
      writer_.Null();
    }
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_;
};

}  // namespace

std::unique_ptr<Printer> json_printer() {
  return std::make_unique<JsonPrinter>();
}

}  // namespace jvmscope::render
