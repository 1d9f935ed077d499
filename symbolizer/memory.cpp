#include "symbolizer/memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <array>

namespace jvmscope::symbolizer {

Result<Address> Memory::follow(Address address) const {
  const Address target = TRY(read<Address>(address));
  if (!target) return fail("the pointer at {:#x} is null", address.value);
  return target;
}

Result<std::string> Memory::read_string(Address address, size_t limit) const {
  // Aligned blocks never cross into a page that the string does not reach, which may be unmapped.
  std::array<char, 128> block;
  std::string text;
  while (text.size() < limit) {
    const Address next = address + text.size();
    const size_t size = std::min(block.size() - next.value % block.size(), limit - text.size());
    TRY(read_bytes(next, std::as_writable_bytes(std::span(block).first(size))));
    const size_t length = strnlen(block.data(), size);
    text.append(block.data(), length);
    if (length < size) break;
  }
  return text;
}

Result<> ProcessMemory::read_bytes(Address address, std::span<std::byte> bytes) const {
  const iovec local{bytes.data(), bytes.size()};
  const iovec remote{reinterpret_cast<void*>(address.value), bytes.size()};
  const ssize_t count = process_vm_readv(number(pid_), &local, 1, &remote, 1, 0);
  if (is_same_ && !is_same_()) return fail("process {} has exited, or runs another program", number(pid_));
  if (count == std::ssize(bytes)) return {};
  if (count >= 0) errno = EFAULT;
  return fail_errno("cannot read the memory of process {} at {:#x}", number(pid_), address.value);
}

Result<> CachedMemory::read_bytes(Address address, std::span<std::byte> bytes) const {
  const uint64_t offset = address.value % page_size;
  if (offset + bytes.size() > page_size) return source_.read_bytes(address, bytes);
  auto page = pages_.find(address.value - offset);
  if (page == pages_.end()) {
    if (pages_.size() == max_pages) pages_.clear();
    page = pages_.emplace(address.value - offset, TRY(source_.read<std::array<std::byte, page_size>>(address - offset)))
               .first;
  }
  std::copy_n(&page->second[offset], bytes.size(), bytes.begin());
  return {};
}

}  // namespace jvmscope::symbolizer
