// Debian's archives call a few functions that came after glibc 2.34, which Rocky 9 has.
#include <dlfcn.h>
#include <link.h>
#include <sys/random.h>

#include <cerrno>
#include <cstdint>
#include <cstdlib>
#include <span>

namespace {

struct ObjectSearch {
  std::uintptr_t address;
  dl_find_object* result;
};

int find_unwind_table(dl_phdr_info* object, std::size_t /*size*/, void* data) {
  const auto& [address, result] = *static_cast<ObjectSearch*>(data);
  bool holds_address = false;
  std::uintptr_t table = 0;
  for (const ElfW(Phdr) & segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
    const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
    holds_address =
        holds_address || (segment.p_type == PT_LOAD && address - start < segment.p_memsz);
    if (segment.p_type == PT_GNU_EH_FRAME) table = start;
  }
  if (!holds_address) return 0;
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
  *result = {.dlfo_eh_frame = reinterpret_cast<void*>(table)};
  return 1;
}

}  // namespace

extern "C" {

/// For libgcc's unwinder, which reads only the table's address.
// NOLINTNEXTLINE(readability-identifier-naming)
int _dl_find_object(void* address, dl_find_object* result) noexcept {
  ObjectSearch search{reinterpret_cast<std::uintptr_t>(address), result};
  return dl_iterate_phdr(find_unwind_table, &search) == 1 ? 0 : -1;
}

void arc4random_buf(void* buffer, std::size_t size) noexcept {
  for (std::span left(static_cast<char*>(buffer), size); !left.empty();) {
    const ssize_t count = getrandom(left.data(), left.size(), 0);
    if (count < 0 && errno != EINTR) std::abort();
    if (count > 0) left = left.subspan(count);
  }
}

std::uint32_t arc4random() noexcept {
  std::uint32_t value = 0;
  arc4random_buf(&value, sizeof value);
  return value;
}
}
