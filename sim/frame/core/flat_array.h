#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace fabricscope::frames {

void* allocate_flat(std::size_t size_bytes);
void free_flat(void* memory, std::size_t size_bytes);

/// Aligns to cache lines, and asks for huge pages for large arrays: frames touch those all over,
/// and would miss the TLB nearly every time.
template <typename T>
struct FlatAllocator {
  using value_type = T;

  FlatAllocator() = default;
  template <typename Other>
  explicit FlatAllocator(const FlatAllocator<Other>& /*other*/) {}

  T* allocate(std::size_t count) { return static_cast<T*>(allocate_flat(count * sizeof(T))); }
  void deallocate(T* items, std::size_t count) { free_flat(items, count * sizeof(T)); }
  friend bool operator==(FlatAllocator, FlatAllocator) = default;
};

template <typename T>
using FlatArray = std::vector<T, FlatAllocator<T>>;

/// Asks the processor to fetch an element, or the part of it this far in. Any index will do: the
/// address is only a hint, and is never read. GCC 12 deletes calls of a function that does nothing
/// else, so this and those that wrap it must be inlined.
template <typename T>
[[gnu::always_inline]] inline void prefetch_item(const FlatArray<T>& items, std::uint32_t index,
                                                 std::size_t offset = 0) {
  const auto address = reinterpret_cast<std::uintptr_t>(items.data()) + index * sizeof(T) + offset;
  __builtin_prefetch(reinterpret_cast<const void*>(address));  // NOLINT(performance-no-int-to-ptr)
}

}  // namespace fabricscope::frames
