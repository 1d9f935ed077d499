#include "userspace/records/state_times.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace jvmscope::records {

StateTimes StateTimes::from(const google::protobuf::RepeatedField<int64_t>& field) {
  StateTimes times{};
  std::copy_n(field.begin(), std::min<size_t>(field.size(), times.size()), times.begin());
  return times;
}

int64_t StateTimes::total() const {
  return std::accumulate(begin(), end(), int64_t{0});
}

StateTimes& StateTimes::operator+=(const StateTimes& other) {
  std::ranges::transform(*this, other, begin(), std::plus());
  return *this;
}

StateTimes StateTimes::since(const StateTimes& earlier) const {
  StateTimes added;
  std::ranges::transform(*this, earlier, added.begin(), std::minus());
  int64_t debt = 0;
  for (int64_t& time : added) {
    if (time < 0) debt -= std::exchange(time, 0);
  }
  while (debt > 0) {
    int64_t* payer = std::max_element(added.begin() + RUNQUEUE, added.end());
    if (*payer == 0) payer = std::ranges::max_element(added);
    if (*payer == 0) break;
    const int64_t payment = std::min(*payer, debt);
    *payer -= payment;
    debt -= payment;
  }
  return added;
}

}  // namespace jvmscope::records
