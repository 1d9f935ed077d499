// What the program would take from a glibc later than 2.34, which is that of RHEL 9 and Amazon Linux 2023.
#include <dlfcn.h>
#include <link.h>
#include <sys/random.h>
#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <span>

namespace {

struct Search {
  uintptr_t address;
  void* unwind_table = nullptr;
};

int look_in_object(dl_phdr_info* object, size_t, void* data) {
  auto& search = *static_cast<Search*>(data);
  bool holds_address = false;
  uintptr_t table = 0;
  for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    if (segment.p_type == PT_LOAD && search.address - start < segment.p_memsz) holds_address = true;
    if (segment.p_type == PT_GNU_EH_FRAME) table = start;
  }
  if (holds_address) search.unwind_table = reinterpret_cast<void*>(table);
  return holds_address ? 1 : 0;
}

}  // namespace

extern "C" {

// For libgcc's unwinder, which reads only this field.
int _dl_find_object(void* address, dl_find_object* result) noexcept {
  Search search{reinterpret_cast<uintptr_t>(address)};
  if (dl_iterate_phdr(look_in_object, &search) == 0) return -1;
  *result = {};
  result->dlfo_eh_frame = search.unwind_table;
  return 0;
}

void arc4random_buf(void* buf, size_t size) noexcept {
  for (std::span rest(static_cast<char*>(buf), size); !rest.empty();) {
    const ssize_t count = TEMP_FAILURE_RETRY(getrandom(rest.data(), rest.size(), 0));
    if (count < 0) std::abort();  // As glibc's does: there is no way to report it.
    rest = rest.subspan(count);
  }
}

uint32_t arc4random() noexcept {
  uint32_t value = 0;
  arc4random_buf(&value, sizeof value);
  return value;
}

// The linker would pick the version of 2.35.
asm(".symver first_hypot, hypot@GLIBC_2.2.5");
double first_hypot(double, double);
double __wrap_hypot(double x, double y) {
  return first_hypot(x, y);
}

// Only hwloc calls it, for the host's plugins. Those belong to another hwloc, and find devices that jvmscope ignores.
void* __wrap_dlopen(const char*, int) {
  return nullptr;
}
}
