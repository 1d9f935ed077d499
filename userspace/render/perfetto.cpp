#include "userspace/render/perfetto.hpp"

#include "userspace/render/protobuf_message.hpp"

namespace jvmscope::render {
namespace {

// The numbers of fields and values in perfetto.protos.
namespace packet {
enum : uint32_t { in_trace = 1, timestamp = 8, sequence_id = 10, track_event = 11, track_descriptor = 60 };
}
namespace descriptor {
enum : uint32_t { uuid = 1, name = 2, process = 3, thread = 4, parent_uuid = 5, counter = 8 };
}
namespace task {
enum : uint32_t { pid = 1, tid = 2, thread_name = 5, process_name = 6 };
}
namespace counter {
enum : uint32_t { unit = 3, unit_count = 2, unit_bytes = 3 };
}
namespace event {
enum : uint32_t { annotations = 4, type = 9, track_uuid = 11, name = 23, double_value = 44 };
enum Type : uint32_t { slice_begin = 1, slice_end = 2, counter = 4 };
}  // namespace event
namespace annotation {
enum : uint32_t { string_value = 6, name = 10 };
}

class PerfettoWriter final : public view::TraceWriter {
 public:
  explicit PerfettoWriter(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  Track new_track() override { return ++last_track_; }

  void describe_process(Track track, int32_t pid, std::string_view name) override {
    if (pid == 0) return describe(track, 0, name, Content::slices);
    write_descriptor(track, Message().message(descriptor::process,
                                              Message().number(task::pid, pid).bytes(task::process_name, name)));
  }

  void describe_thread(Track track, int32_t pid, int32_t tid, std::string_view name) override {
    write_descriptor(
        track,
        Message().message(descriptor::thread,
                          Message().number(task::pid, pid).number(task::tid, tid).bytes(task::thread_name, name)));
  }

  void describe(Track track, Track parent, std::string_view name, Content content) override {
    Message message;
    message.bytes(descriptor::name, name);
    if (parent != 0) message.number(descriptor::parent_uuid, parent);
    if (content != Content::slices) {
      message.message(
          descriptor::counter,
          Message().number(counter::unit, content == Content::bytes ? counter::unit_bytes : counter::unit_count));
    }
    write_descriptor(track, message);
  }

  void begin(Track track, int64_t time_ns, std::string_view name, const Notes& notes) override {
    Message message;
    message.bytes(event::name, name);
    for (const auto& [key, value] : notes) {
      message.message(event::annotations,
                      Message().bytes(annotation::name, key).bytes(annotation::string_value, value));
    }
    write_event(track, time_ns, event::slice_begin, message);
  }

  void end(Track track, int64_t time_ns) override {
    Message message;
    write_event(track, time_ns, event::slice_end, message);
  }

  void count(Track track, int64_t time_ns, double value) override {
    write_event(track, time_ns, event::counter, Message().real(event::double_value, value));
  }

 private:
  void write_descriptor(Track track, Message& message) {
    write_packet(Message().message(packet::track_descriptor, message.number(descriptor::uuid, track)));
  }

  void write_event(Track track, int64_t time_ns, event::Type type, Message& message) {
    message.number(event::type, type).number(event::track_uuid, track);
    write_packet(Message().number(packet::timestamp, time_ns).message(packet::track_event, message));
  }

  void write_packet(Message& message) {
    write_(Message().message(packet::in_trace, message.number(packet::sequence_id, 1)).take());
  }

  std::function<void(std::string_view)> write_;
  Track last_track_ = 0;
};

}  // namespace

std::unique_ptr<view::TraceWriter> perfetto_writer(std::function<void(std::string_view)> write) {
  return std::make_unique<PerfettoWriter>(std::move(write));
}

}  // namespace jvmscope::render
