#include "userspace/capture/sampling/sample_batch.hpp"

#include "userspace/base/ids.hpp"

namespace jvmscope::capture {
namespace {

constexpr Duration generation_length = std::chrono::minutes(1);
constexpr size_t max_key_bytes = size_t{16} << 20;

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

}  // namespace

records::Frame to_record(const symbolizer::Frame& frame) {
  using records::Frame;
  constexpr std::array kinds{
      Frame::INTERPRETED,     Frame::C1,     Frame::C2,     Frame::INLINED, Frame::NATIVE_METHOD, Frame::STUB,
      Frame::NATIVE_FUNCTION, Frame::KERNEL, Frame::MARKER, Frame::CLASS};
  Frame record;
  record.set_kind(kinds.at(static_cast<size_t>(frame.kind)));
  record.set_name(frame.name);
  record.set_file(frame.file);
  record.set_line(frame.line);
  record.set_approximate(frame.approximate);
  return record;
}

uint32_t SampleBatch::number_of(std::span<const symbolizer::FrameId> stack) {
  const auto [known, is_new] = stack_numbers_.try_emplace(key_.assign(bytes_of(stack)), stack_numbers_.size());
  if (!is_new) return known->second;
  key_bytes_ += key_.size();
  auto& numbers = *news_.add_stacks()->mutable_frames();
  numbers.Reserve(static_cast<int>(stack.size()));
  for (const symbolizer::FrameId id : stack) {
    const auto [frame, is_new_frame] = frame_numbers_.try_emplace(id, frame_numbers_.size());
    if (is_new_frame) *news_.add_frames() = to_record(frames_[id]);
    numbers.Add(frame->second);
  }
  return known->second;
}

uint32_t SampleBatch::number_of(const records::ThreadIdentity& thread) {
  const int32_t tid = thread.tid();
  key_.assign(bytes_of(std::span(&tid, 1))).append(thread.name());
  const auto [known, is_new] = thread_numbers_.try_emplace(key_, thread_numbers_.size());
  if (!is_new) return known->second;
  key_bytes_ += key_.size();
  *news_.add_threads() = thread;
  return known->second;
}

void SampleBatch::add(records::Samples::Event event, const Observation& seen, int64_t time_ns, int64_t count,
                      int64_t weight) {
  records::Sample& sample = *samples(event).add_samples();
  sample.set_age_ns(time_ns);  // Until the record has a time.
  sample.set_thread(number_of(seen.thread));
  sample.set_stack(number_of(seen.frames));
  sample.set_count(count);
  sample.set_weight(weight);
  sample.set_phase(seen.phase);
  if (!seen.owner) return;
  records::ThreadIdentity owner;
  owner.set_name(*seen.owner);
  sample.set_owner(number_of(owner));
}

void SampleBatch::flush(int64_t now_ns, const Emit& emit) {
  if (!news_.stacks().empty() || !news_.threads().empty()) {
    records::Record record;
    record.mutable_dictionary()->Swap(&news_);
    emit(record);
  }
  for (auto& [event, record] : records_) {
    records::Samples& batch = *record.mutable_samples();
    if (batch.samples().empty()) continue;
    batch.set_event(event);
    batch.set_generation(generation_);
    for (records::Sample& sample : *batch.mutable_samples()) sample.set_age_ns(now_ns - sample.age_ns());
    emit(record);
    batch.clear_samples();
  }

  if (generation_began_ns_ == 0) generation_began_ns_ = now_ns;
  news_.set_generation(generation_);
  news_.set_first_frame(frame_numbers_.size());
  news_.set_first_stack(stack_numbers_.size());
  news_.set_first_thread(thread_numbers_.size());
}

bool SampleBatch::is_stale(int64_t now_ns) const {
  return Duration(now_ns - generation_began_ns_) >= generation_length || key_bytes_ > max_key_bytes;
}

void SampleBatch::restart(int64_t now_ns) {
  generation_began_ns_ = now_ns;
  key_bytes_ = 0;
  frame_numbers_.clear();
  stack_numbers_.clear();
  thread_numbers_.clear();
  news_.Clear();
  news_.set_generation(++generation_);
}

}  // namespace jvmscope::capture
