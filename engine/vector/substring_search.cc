#include "engine/vector/substring_search.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/vector/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/vector/substring_search.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace threescore::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWordBytes = 64;

class Probe {
 public:
  HWY_INLINE explicit Probe(std::string_view needle)
      : middle_(needle.size() / 2),
        last_(needle.size() - 1),
        first_byte_(needle[0]),
        middle_byte_(needle[middle_]),
        last_byte_(needle[last_]) {}

  // A bit for each of the next 64 places, of which `left` exist.
  HWY_INLINE uint64_t Candidates(const char* text, size_t left) const {
    const hn::ScalableTag<uint8_t> d;
    uint64_t word = 0;
    for (size_t i = 0; i < kWordBytes; i += hn::Lanes(d)) {
      const auto* at = reinterpret_cast<const uint8_t*>(text) + i;
      const auto ends = hn::And(hn::Eq(hn::LoadU(d, at), hn::Set(d, first_byte_)),
                                hn::Eq(hn::LoadU(d, at + last_), hn::Set(d, last_byte_)));
      const auto all = hn::And(ends, hn::Eq(hn::LoadU(d, at + middle_), hn::Set(d, middle_byte_)));
      uint64_t bits = 0;
      hn::StoreMaskBits(d, all, reinterpret_cast<uint8_t*>(&bits));
      word |= bits << i;
    }
    return left < kWordBytes ? word & ((uint64_t{1} << left) - 1) : word;
  }

 private:
  size_t middle_, last_;
  uint8_t first_byte_, middle_byte_, last_byte_;
};

HWY_INLINE size_t CountPlaces(std::string_view text, std::string_view needle) {
  return text.size() < needle.size() ? 0 : text.size() - needle.size() + 1;
}

size_t Find(std::string_view text, std::string_view needle) {
  const Probe probe(needle);
  const size_t places = CountPlaces(text, needle);
  for (size_t start = 0; start < places; start += kWordBytes) {
    uint64_t word = probe.Candidates(text.data() + start, places - start);
    for (; word != 0; word &= word - 1) {
      const size_t place = start + std::countr_zero(word);
      if (std::memcmp(text.data() + place, needle.data(), needle.size()) == 0) return place;
    }
  }
  return std::string_view::npos;
}

size_t ListCandidates(std::string_view text, std::string_view needle, uint32_t* out) {
  const Probe probe(needle);
  const size_t places = CountPlaces(text, needle);
  size_t count = 0;
  for (size_t start = 0; start < places; start += kWordBytes) {
    uint64_t word = probe.Candidates(text.data() + start, places - start);
    // Whether a word has no candidate or one cannot be predicted, so neither takes a branch.
    do {
      out[count] = start + std::countr_zero(word);
      count += word != 0;
      word &= word - 1;
    } while (word != 0);
  }
  return count;
}

size_t Sieve(const std::string_view* texts, std::string_view needle, uint32_t* rows, size_t count) {
  const Probe probe(needle);
  size_t kept = 0;
  for (size_t i = 0; i < count; ++i) {
    const uint32_t row = rows[i];
    const std::string_view text = texts[row];
    const size_t places = CountPlaces(text, needle);
    // Two words, the second ending with the text, serve most texts without a branch on the length.
    const size_t last = places - std::min(places, kWordBytes);
    if (needle.size() > kWordBytes && places == 0) continue;  // The probe would pass the slack.
    const char* bytes = text.data();
    uint64_t any = probe.Candidates(bytes, places) | probe.Candidates(bytes + last, places);
    for (size_t start = kWordBytes; start < last && any == 0; start += kWordBytes) {
      any = probe.Candidates(bytes + start, kWordBytes);
    }
    rows[kept] = row;
    kept += any != 0;
  }
  return kept;
}

SubstringSearch Kernels() { return {Find, ListCandidates, Sieve}; }

}  // namespace threescore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace threescore {

HWY_EXPORT(Kernels);

SubstringSearch SubstringSearch::ForThisProcessor() { return HWY_DYNAMIC_DISPATCH(Kernels)(); }

}  // namespace threescore
#endif
