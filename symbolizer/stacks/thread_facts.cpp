#include "symbolizer/stacks/thread_facts.hpp"

#include <algorithm>

#include "symbolizer/stacks/block.hpp"
#include "userspace/base/text.hpp"

namespace jvmscope::symbolizer {

Result<ThreadFactsReader> ThreadFactsReader::create(const Memory& memory, const Hotspot& jvm) {
  ThreadFactsReader reader(memory, jvm);
  reader.os_thread_ = TRY(jvm.structs().offset({"JavaThread::_osthread"}));
  reader.tid_ = TRY(jvm.structs().offset({"OSThread::_thread_id"}));
  const char* holder = jvm.threads().layout().holder == 0 ? "Thread" : "Thread_FieldHolder";
  const JavaFields fields = TRY(jvm.classes().fields(TRY(jvm.classes().well_known(holder))));
  reader.daemon_ = TRY(fields.offset("daemon"));
  reader.priority_ = TRY(fields.offset("priority"));
  return reader;
}

Result<int32_t> ThreadFactsReader::own_tid(Address thread) const {
  return memory_->read<int32_t>(TRY(memory_->follow(thread + os_thread_)) + tid_);
}

Result<ThreadFacts> ThreadFactsReader::read(Address thread) const {
  const ThreadLayout& layout = jvm_->threads().layout();
  ThreadFacts facts{};
  facts.object = TRY(jvm_->threads().object(thread));
  facts.name = TRY(jvm_->threads().name(facts.object));
  facts.id = TRY(memory_->read<int64_t>(facts.object + layout.id));
  const Address holder =
      layout.holder == 0 ? facts.object : TRY(jvm_->objects().reference(facts.object + layout.holder));
  const Block fields = TRY(Block::read(*memory_, holder, std::max({daemon_, priority_, layout.status}) + 4));
  facts.daemon = fields.get<uint8_t>(daemon_) != 0;
  facts.priority = fields.get<int32_t>(priority_);
  facts.status = fields.get<uint32_t>(layout.status);
  return facts;
}

Result<std::string> ThreadFactsReader::vm_name() const {
  const Address text = TRY(jvm_->structs().address({"Abstract_VM_Version::_s_internal_vm_info_string"}));
  const std::string info = TRY(memory_->read_string(TRY(memory_->follow(text))));
  return valid_utf8(info.substr(0, info.find(" for ")));
}

}  // namespace jvmscope::symbolizer
