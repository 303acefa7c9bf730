#include "engine/vector/radix_sort.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "engine/base/memory.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// The ends of more buckets than this gives would not stay in the nearest cache.
constexpr int kMostBitsPerPass = 11;
constexpr size_t kWordsPerReport = size_t{1} << 15;

int PassesFor(int bits) { return (bits + kMostBitsPerPass - 1) / kMostBitsPerPass; }

}  // namespace

bool RadixSortPays(size_t count, int bits) {
  const int most_passes = ChosenSimdLevel() == SimdLevel::kAvx512 ? 2 : 4;
  return PassesFor(bits) <= most_passes && count >= size_t{1} << std::min(bits, kMostBitsPerPass);
}

void RadixSort(uint64_t* words, size_t count, int ignored_bits, int bits,
               const std::function<void(size_t)>& worked) {
  const int passes = PassesFor(bits), width = (bits + passes - 1) / passes;
  const auto spare = AllocateArray<uint64_t>(count);
  uint64_t *from = words, *to = spare.get();
  for (int pass = 0; pass < passes; ++pass, std::swap(from, to)) {
    std::vector<uint32_t> places(size_t{1} << width);
    const auto for_each_word = [&, shift = ignored_bits + pass * width](const auto& visit) {
      for (size_t first = 0; first < count; first += kWordsPerReport) {
        const size_t end = std::min(count, first + kWordsPerReport), mask = places.size() - 1;
        uint32_t* const buckets = places.data();
        for (const uint64_t *word = from + first, *stop = from + end; word < stop; ++word)
          visit(*word, buckets[*word >> shift & mask]);
        worked(end - first);
      }
    };
    for_each_word([](uint64_t /*word*/, uint32_t& size) { ++size; });
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for_each_word([to](uint64_t word, uint32_t& place) { to[place++] = word; });
  }
  if (from != words) std::copy_n(from, count, words);
}

}  // namespace threescore
