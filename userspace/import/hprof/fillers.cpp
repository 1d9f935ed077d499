#include "userspace/import/hprof/fillers.hpp"

namespace jvmscope::import::hprof {
namespace {

constexpr size_t max_suspects = 200'000;
constexpr size_t most_of_one_length = 100;  // A thread takes about 50 TLABs between two collections.
constexpr uint64_t smallest_region = 1 << 20;

bool ends_a_region(uint64_t id, uint32_t length) {
  constexpr uint64_t largest_header = 24;
  return -(id + uint64_t{length} * 4) % smallest_region <= largest_header;
}

}  // namespace

void FillerSuspects::note(uint64_t id, uint32_t length) {
  if (noted_ == max_suspects) return;
  if (ends_a_region(id, length)) {
    arrays_.emplace(id, length);
    ++noted_;
  } else if (std::vector<uint64_t>& ids = by_length_[length]; ids.size() <= most_of_one_length) {
    ids.push_back(id);
    ++noted_;
  }
}

void FillerSuspects::settle(size_t id_size) {
  id_size_ = id_size;
  for (const auto& [length, ids] : std::exchange(by_length_, {})) {
    if (ids.size() > most_of_one_length) continue;
    for (const uint64_t id : ids) arrays_.emplace(id, length);
  }
  filter_.resize(size_t{1} << filter_bits);
  for (const auto& [id, length] : arrays_) filter_[filter_index(id)] = true;
}

// Any bytes that spell an address are taken for a reference, which saves knowing where each class has its own.
void FillerSuspects::references(std::string_view bytes) {
  for (size_t i = 0; i + id_size_ <= bytes.size(); ++i) {
    const uint64_t id = id_size_ == 8 ? big_endian<uint64_t>(&bytes[i]) : big_endian<uint32_t>(&bytes[i]);
    if (filter_[filter_index(id)]) arrays_.erase(id);
  }
}

}  // namespace jvmscope::import::hprof
