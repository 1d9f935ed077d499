// Writes the JSON that a page holds. page/data.ts describes it.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>

#include "userspace/render/terminal_text.hpp"
#include "userspace/view/report.hpp"

namespace jvmscope::render {

class PageJson {
 public:
  /// Names the next value.
  PageJson& key(std::string_view name) {
    writer_.Key(name.data(), static_cast<rapidjson::SizeType>(name.size()));
    return *this;
  }

  /// Control characters are spelled out, as on a terminal, where a browser would hide or obey them.
  void text(std::string_view value) {
    const std::string shown = printable(value);
    writer_.String(shown.data(), static_cast<rapidjson::SizeType>(shown.size()));
  }

  void flag(bool value) { writer_.Bool(value); }

  /// Rounded to a whole one.
  template <class Number>
  void number(Number value) {
    if constexpr (std::is_floating_point_v<Number>) {
      writer_.Int64(std::llround(std::clamp(value, -9e18, 9e18)));
    } else {
      writer_.Int64(static_cast<int64_t>(value));
    }
  }

  void real(double value) { std::isfinite(value) ? writer_.Double(value) : writer_.Null(); }
  void microseconds(int64_t ns) { number(static_cast<double>(ns) / 1000); }

  template <class Members>
  void object(Members members) {
    writer_.StartObject();
    members();
    writer_.EndObject();
  }

  template <class Elements>
  void array(Elements elements) {
    writer_.StartArray();
    elements();
    writer_.EndArray();
  }

  /// `write` gets each item, and writes any number of values for it.
  template <class Items, class Write>
  void each(const Items& items, Write write) {
    array([&] {
      for (const auto& item : items) write(item);
    });
  }

  /// `members` gets each item, and writes the members of its object.
  template <class Items, class Members>
  void objects(const Items& items, Members members) {
    each(items, [&](const auto& item) { object([&] { members(item); }); });
  }

  template <class Texts>
  void texts(const Texts& all) {
    each(all, [&](std::string_view one) { text(one); });
  }

  std::string_view written() const { return {buffer_.GetString(), buffer_.GetSize()}; }

 private:
  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer> writer_{buffer_};
};

/// These write the members of the object that is open.
void write_history(PageJson& json, const analysis::JvmHistory& history);
void write_flames(PageJson& json, const analysis::Flames& flames);

}  // namespace jvmscope::render
