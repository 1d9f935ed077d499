// A source whose few records are all there from the start.
#pragma once

#include <vector>

#include "userspace/records/source.hpp"

namespace jvmscope::records {

class FixedSource final : public Source {
 public:
  explicit FixedSource(std::vector<Record> records) : records_(std::move(records)) {}

  Result<bool> read(const Sink& sink) override {
    for (const Record& record : std::exchange(records_, {})) sink(record);
    return false;
  }

 private:
  std::vector<Record> records_;
};

}  // namespace jvmscope::records
