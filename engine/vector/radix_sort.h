#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>

namespace threescore {

// Whether RadixSort is quicker than a sort by comparisons.
bool RadixSortPays(size_t count, int bits);

// Sorts stably by the `bits` bits above the lowest `ignored_bits`. Tells `worked` now and then how
// many more words it has handled.
void RadixSort(uint64_t* words, size_t count, int ignored_bits, int bits,
               const std::function<void(size_t)>& worked);

}  // namespace threescore
