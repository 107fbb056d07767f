#include "sim/frame/core/flat_array.h"

#include <sys/mman.h>

#include <new>

namespace fabricscope::frames {
namespace {

constexpr std::size_t cache_line_bytes = 64;
constexpr std::size_t huge_page_bytes = 2 << 20;

std::size_t alignment_for(std::size_t size_bytes) {
  return size_bytes >= huge_page_bytes / 4 ? huge_page_bytes : cache_line_bytes;
}

}  // namespace

void* allocate_flat(std::size_t size_bytes) {
  const std::size_t alignment = alignment_for(size_bytes);
  const std::size_t whole_bytes = (size_bytes + alignment - 1) / alignment * alignment;
  void* const memory = ::operator new (whole_bytes, std::align_val_t{alignment});
  if (alignment == huge_page_bytes) madvise(memory, whole_bytes, MADV_HUGEPAGE);
  return memory;
}

void free_flat(void* memory, std::size_t size_bytes) {
  ::operator delete (memory, std::align_val_t{alignment_for(size_bytes)});
}

}  // namespace fabricscope::frames
