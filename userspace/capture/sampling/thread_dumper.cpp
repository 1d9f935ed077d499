#include "userspace/capture/sampling/thread_dumper.hpp"

#include <algorithm>
#include <filesystem>
#include <numeric>

#include "symbolizer/stacks/paged_memory.hpp"
#include "symbolizer/stacks/thread_copy.hpp"
#include "symbolizer/stacks/thread_facts.hpp"
#include "userspace/base/text.hpp"
#include "userspace/capture/java_thread.hpp"
#include "userspace/capture/sampling/running_thread.hpp"
#include "userspace/capture/sampling/sample_batch.hpp"
#include "userspace/host/jvm_process.hpp"

namespace jvmscope::capture {
namespace {

using namespace std::chrono_literals;
using namespace symbolizer;
using Lock = records::ThreadDump::Lock;

constexpr int max_rounds = 6;
constexpr Duration first_patience = 5ms;  // For a runnable thread to get a CPU. It doubles with each round.
constexpr size_t max_watched = 256;
constexpr size_t max_text_bytes = size_t{512} << 20;  // 20,000 threads that are 250 frames deep.
constexpr uint32_t status_blocked = 0x400;

int32_t parse_tid(const char* digits) {
  return static_cast<int32_t>(std::strtol(digits, nullptr, 10));
}

/// The process's threads, by the numbers that it knows them by.
std::map<int32_t, Tid> list_tasks(Pid pid) {
  const auto innermost = [](const std::filesystem::path& task) {
    const std::string status = read_file(task / "status").value_or("");
    const size_t line = status.find("\nNSpid:");
    return line == std::string::npos ? 0 : parse_tid(&status[status.rfind('\t', status.find('\n', line + 1))]);
  };
  const std::filesystem::path process = fmt::format("/proc/{}", number(pid));
  std::error_code gone;
  const bool nested = !std::filesystem::equivalent(process / "ns/pid", "/proc/self/ns/pid", gone);
  std::map<int32_t, Tid> tasks;
  for (std::filesystem::directory_iterator task(process / "task", gone), end; task != end; task.increment(gone)) {
    const int32_t tid = parse_tid(task->path().filename().c_str());
    tasks[nested ? innermost(*task) : tid] = Tid{tid};
  }
  return tasks;
}

struct Readers {
  Pid pid;
  PagedMemory& memory;
  const Hotspot& jvm;
  Unwinder& unwinder;
  const Locks& locks;
  const ThreadFactsReader& facts;
};

/// One dump in the making.
class Dump : Readers {
 public:
  Dump(const Readers& readers, const DumpOptions& options)
      : Readers(readers), options_(options), copier_(memory, jvm, unwinder, locks) {}

  Result<records::ThreadDump> take() {
    unwinder.keep_up();
    const std::vector<Address> java_threads = TRY(jvm.threads().list());
    memory.hold_still([&] { list_threads(java_threads); });
    std::vector<int> pending(dump_.threads().size());
    std::iota(pending.begin(), pending.end(), 0);
    for (int round = 0; round < max_rounds && !pending.empty(); ++round) {
      std::erase_if(pending, [&](int index) { return read_resting(index); });
      read_running(pending, first_patience * (1 << round));
      if (text_bytes_ > max_text_bytes) return fail("the stacks come to more than {} MiB", max_text_bytes >> 20);
    }
    for (const int index : pending) {
      if (dump_.threads(index).frames().empty()) add_stack(index, {});
    }
    if (!owners_.empty()) find_owners(LockOwners(memory, locks.layout(), java_threads));
    dump_.set_vm_name(facts.vm_name().value_or(jvm.version()));
    return std::move(dump_);
  }

 private:
  records::ThreadDump::Thread* add_thread(int32_t own_tid, Tid tid) {
    if (options_.only && options_.only != tid) return nullptr;
    records::ThreadDump::Thread* thread = dump_.add_threads();
    thread->set_own_tid(own_tid);
    thread->mutable_identity()->set_tid(number(tid));
    return thread;
  }

  void list_threads(const std::vector<Address>& java_threads) {
    std::map<int32_t, Tid> tasks = list_tasks(pid);
    for (const Address address : java_threads) {
      const auto task = tasks.extract(facts.own_tid(address).value_or(0));
      if (auto* thread = task ? add_thread(task.key(), task.mapped()) : nullptr) thread->set_address(address.value);
    }
    for (const auto& [own_tid, tid] : tasks) add_thread(own_tid, tid);
  }

  std::string kernel_name(int32_t tid) const {
    std::string name = read_file(fmt::format("/proc/{}/task/{}/comm", number(pid), tid)).value_or("");
    if (name.ends_with('\n')) name.pop_back();
    return name;
  }

  void name_from_kernel(records::ThreadIdentity& identity, bool java) const {
    const std::string name = kernel_name(identity.tid());
    const auto internal = java ? std::nullopt : identify_internal_thread(name, "");
    identity.set_name(valid_utf8(internal ? internal->name : name));
    identity.set_kind(to_record(internal ? internal->kind : java ? ThreadKind::java : ThreadKind::native));
  }

  /// Reads all but the stack. A collector may be moving a thread's objects, and then it has only the kernel's name.
  void describe(int index) {
    records::ThreadDump::Thread& thread = *dump_.mutable_threads(index);
    const Address address{thread.address()};
    thread.clear_locks();
    const auto known = facts.read(address);
    if (!known) return name_from_kernel(*thread.mutable_identity(), static_cast<bool>(address));
    thread.mutable_identity()->set_name(known->name);
    thread.mutable_identity()->set_kind(to_record(kind_of_java_thread(known->name)));
    if (!jvm.threads().name_is_current(known->object, known->name) &&
        !agrees_with_kernel(known->name, kernel_name(thread.identity().tid()))) {
      name_from_kernel(*thread.mutable_identity(), true);
    }
    thread.set_java_id(known->id);
    thread.set_daemon(known->daemon);
    thread.set_priority(known->priority);
    thread.set_status(known->status);
    if (const auto mounted = jvm.threads().mounted(address, known->object).value_or(std::nullopt)) {
      thread.mutable_mounted()->set_id(mounted->id);
      thread.mutable_mounted()->set_name(mounted->name);
    }

    const auto blocker = locks.blocker(address, known->object).value_or(std::nullopt);
    if (!blocker) return;
    const Lock::Relation relation = blocker->kind == Blocker::Kind::park      ? Lock::PARKED
                                    : blocker->kind == Blocker::Kind::monitor ? Lock::ENTERING
                                    : (known->status & status_blocked) != 0   ? Lock::REENTERING
                                                                              : Lock::WAITING;
    add_lock(thread, relation, 0, blocker->object);
    if (relation != Lock::WAITING && (blocker->owner || relation != Lock::PARKED)) owners_[index] = blocker->owner;
  }

  void add_lock(records::ThreadDump::Thread& thread, Lock::Relation relation, size_t frame, Address object) {
    const auto [name, is_new] = class_names_.try_emplace(object);
    if (is_new) name->second = locks.class_name(object).value_or("?");
    Lock& lock = *thread.add_locks();
    lock.set_relation(relation);
    lock.set_frame(frame);
    lock.set_address(object.value);
    lock.set_class_name(name->second);
    text_bytes_ += sizeof lock + name->second.size();
  }

  /// False if the stack is broken, and worth another try.
  bool add_stack(int index, const Snapshot& snapshot) {
    if (text_bytes_ > max_text_bytes) return true;
    memory.hold_still([&] { describe(index); });
    records::ThreadDump::Thread& thread = *dump_.mutable_threads(index);
    unwinder.unwind(snapshot, {.native = options_.native, .activations = true}, stack_);
    thread.clear_frames();
    for (const FrameId id : stack_.frames) {
      const auto [known, is_new] = frame_numbers_.try_emplace(id, dump_.frames().size());
      if (is_new) *dump_.add_frames() = to_record(unwinder.frames()[id]);
      thread.add_frames(known->second);
      text_bytes_ += sizeof(std::string) + unwinder.frames()[id].name.size() + unwinder.frames()[id].file.size();
    }

    const bool has_blocker = !thread.locks().empty();
    if (has_blocker) {
      const auto first_java =
          std::ranges::find_if(stack_.frames, [&](FrameId id) { return unwinder.frames()[id].is_java(); });
      thread.mutable_locks(0)->set_frame(first_java == stack_.frames.end() ? 0 : first_java - stack_.frames.begin());
    }
    for (const Activation& frame : stack_.activations) {
      // The objects in a frame that is in the heap are encoded as the collector pleases.
      if (!snapshot.stack.holds(frame.cursor.sp)) continue;
      for (const Address object : locks.held(frame, snapshot.stack, unwinder)) {
        const bool entering = has_blocker && thread.locks(0).relation() == Lock::ENTERING;
        if (!entering || thread.locks(0).address() != object.value) add_lock(thread, Lock::HOLDS, frame.frame, object);
      }
    }
    return stack_.ending != Ending::broken;
  }

  bool read_resting(int index) {
    const Address address{dump_.threads(index).address()};
    const Tid tid{dump_.threads(index).identity().tid()};
    if (!options_.native) {
      if (!address || copier_.has_no_java_frames(address)) {
        describe(index);
        return true;
      }
      if (const auto snapshot = copier_.copy(address, {}, unwinder.polled())) return add_stack(index, *snapshot);
    }
    const auto top = read_resting_place(pid, tid);
    const auto snapshot = top ? copier_.copy(address, *top, unwinder.polled()) : fail("it is running");
    return snapshot && read_resting_place(pid, tid) == top && add_stack(index, *snapshot);
  }

  void read_running(std::vector<int>& pending, Duration patience) {
    std::map<int, std::unique_ptr<RunningThread>> watched;
    for (const int index : std::span(pending).first(std::min(pending.size(), max_watched))) {
      const Tid tid{dump_.threads(index).identity().tid()};
      if (read_resting_place(pid, tid)) continue;
      if (auto watch = RunningThread::watch(tid)) watched[index] = *std::move(watch);
    }
    const auto deadline = Clock::now() + patience;
    std::erase_if(pending, [&](int index) {
      auto snapshot = watched.contains(index) ? watched[index]->await(deadline) : std::nullopt;
      if (!snapshot) return false;
      copier_.complete({dump_.threads(index).address()}, *snapshot);
      snapshot->anchor = {};  // The thread has gone on since.
      return add_stack(index, *snapshot);
    });
  }

  // A monitor that a waiter has inflated does not know its owner yet, but the owner's frames do.
  void find_owners(const LockOwners& owners) {
    std::map<uint64_t, uint32_t> by_thread;
    std::map<uint64_t, uint32_t> by_object;
    for (int index = 0; index < dump_.threads().size(); ++index) {
      const auto& thread = dump_.threads(index);
      if (thread.address() != 0) by_thread[thread.address()] = index;
      for (const Lock& lock : thread.locks()) {
        const bool given_up = thread.locks(0).relation() != Lock::HOLDS && thread.locks(0).address() == lock.address();
        if (lock.relation() == Lock::HOLDS && !given_up) by_object[lock.address()] = index;
      }
    }
    for (const auto& [index, owner] : owners_) {
      if (dump_.threads(index).locks().empty()) continue;
      Lock& lock = *dump_.mutable_threads(index)->mutable_locks(0);
      if (const auto named = by_thread.find(owners.find(owner).value); named != by_thread.end()) {
        lock.set_owner(named->second);
      } else if (lock.relation() != Lock::PARKED && by_object.contains(lock.address())) {
        lock.set_owner(by_object[lock.address()]);
      }
      if (lock.relation() == Lock::HOLDS || std::cmp_equal(lock.owner(), index)) lock.clear_owner();
    }
  }

  DumpOptions options_;
  ThreadCopier copier_;
  Stack stack_;
  size_t text_bytes_ = 0;
  records::ThreadDump dump_;
  std::unordered_map<FrameId, uint32_t> frame_numbers_;
  std::map<Address, std::string> class_names_;
  std::map<int, Address> owners_;  // As the lock that a thread waits for has it.
};

class AttachedDumper final : public ThreadDumper {
 public:
  explicit AttachedDumper(host::JvmProcess process) : process_(std::move(process)), memory_(process_.memory()) {}

  Result<> attach() { return process_.vouch_for(create_readers()); }

  Result<records::ThreadDump> dump(const DumpOptions& options) override {
    return process_.vouch_for(Dump({process_.pid(), memory_, *jvm_, *unwinder_, *locks_, *facts_}, options).take());
  }

 private:
  Result<> create_readers() {
    const Libjvm& libjvm = process_.libjvm();
    if (!libjvm.is_hotspot()) return fail("stacks can be read only from HotSpot, and {} is not", libjvm.path());
    jvm_.emplace(TRY(Hotspot::attach(memory_, libjvm)));
    unwinder_ = TRY(Unwinder::create(process_.pid(), memory_, libjvm, *jvm_));
    locks_.emplace(TRY(Locks::create(memory_, *jvm_)));
    facts_.emplace(TRY(ThreadFactsReader::create(memory_, *jvm_)));
    return {};
  }

  host::JvmProcess process_;
  PagedMemory memory_;
  std::optional<Hotspot> jvm_;
  std::unique_ptr<Unwinder> unwinder_;
  std::optional<Locks> locks_;
  std::optional<ThreadFactsReader> facts_;
};

}  // namespace

Result<std::unique_ptr<ThreadDumper>> ThreadDumper::attach(Pid pid) {
  auto dumper = std::make_unique<AttachedDumper>(TRY(host::JvmProcess::open(pid)));
  TRY(dumper->attach());
  return dumper;
}

}  // namespace jvmscope::capture
