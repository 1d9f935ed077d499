#include "userspace/capture/sampling/running_thread.hpp"

#include <asm/perf_regs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include <atomic>

#include "userspace/capture/sampling/perf_events.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using symbolizer::Address;

constexpr size_t page_bytes = 4096;
constexpr size_t ring_bytes = page_bytes + (128 << 10);
constexpr uint32_t stack_bytes = 65'000;  // A record's size has 16 bits.

/// The record that the event below makes. The registers are in the order of their numbers.
struct SampleRecord {
  perf_event_header header;
  uint64_t time_ns;
  uint64_t abi;
  Address ax, bx, bp, sp, ip, r13;
  uint64_t size;
  std::array<std::byte, stack_bytes> stack;
  uint64_t copied;
};

}  // namespace

Result<std::unique_ptr<RunningThread>> RunningThread::watch(Tid tid) {
  perf_event_attr attributes = cpu_clock_event(50us);
  attributes.disabled = true;
  attributes.wakeup_events = 1;
  attributes.use_clockid = true;
  attributes.clockid = CLOCK_MONOTONIC;
  attributes.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  attributes.sample_stack_user = stack_bytes;
  for (const int number :
       {PERF_REG_X86_AX, PERF_REG_X86_BX, PERF_REG_X86_BP, PERF_REG_X86_SP, PERF_REG_X86_IP, PERF_REG_X86_R13}) {
    attributes.sample_regs_user |= uint64_t{1} << number;
  }

  Descriptor event = open_perf_event(attributes, number(tid), -1);
  void* ring = event ? mmap(nullptr, ring_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.get(), 0) : MAP_FAILED;
  if (ring == MAP_FAILED) return fail_errno("cannot sample thread {}", number(tid));
  ioctl(event.get(), PERF_EVENT_IOC_REFRESH, 1);  // On, until it has overflowed once.
  return std::unique_ptr<RunningThread>(new RunningThread(std::move(event), static_cast<std::byte*>(ring)));
}

RunningThread::~RunningThread() {
  munmap(ring_, ring_bytes);
}

std::optional<symbolizer::Snapshot> RunningThread::await(symbolizer::Clock::time_point deadline) const {
  pollfd wait{event_.get(), POLLIN, 0};
  const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - symbolizer::Clock::now());
  poll(&wait, 1, static_cast<int>(std::max(left, 0ms).count()));

  const auto& record = *reinterpret_cast<const SampleRecord*>(ring_ + page_bytes);
  const uint64_t written = std::atomic_ref(reinterpret_cast<perf_event_mmap_page*>(ring_)->data_head);
  if (written < sizeof record || record.header.type != PERF_RECORD_SAMPLE || record.header.size != sizeof record) {
    return std::nullopt;
  }
  return symbolizer::Snapshot{
      .time = symbolizer::Clock::time_point(Duration(record.time_ns)),
      .top = {record.sp, record.ip, record.bp},
      .registers = {record.ax, record.bx, record.r13},
      .stack = {record.sp, std::span(record.stack).first(std::min<uint64_t>(record.copied, stack_bytes))},
      .cut = record.copied >= stack_bytes,
  };
}

}  // namespace jvmscope::capture
