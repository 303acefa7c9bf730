#include "engine/functions/regex/ascii_masks.h"

#include "engine/vector/simd.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/functions/regex/ascii_masks.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace threescore::regex::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR
HWY_INLINE uint64_t BitsOf(const uint8_t* bytes, const uint8_t* table) {
  uint64_t word = 0;
  for (size_t i = 0; i < 64; ++i) {
    const int bit = table != nullptr ? table[bytes[i] & 15] >> (bytes[i] >> 4) : bytes[i] >> 7;
    word |= static_cast<uint64_t>(bit & 1) << i;
  }
  return word;
}
#else
// Of 64 bytes, those in the table; with no table, those that are not ASCII.
HWY_INLINE uint64_t BitsOf(const uint8_t* bytes, const uint8_t* table) {
  alignas(16) static constexpr uint8_t kBits[16] = {1, 2, 4, 8, 16, 32, 64, 128};
  const hn::CappedTag<uint8_t, 64> d;
  uint64_t word = 0;
  for (size_t i = 0; i < 64; i += hn::Lanes(d)) {
    const auto lanes = hn::LoadU(d, bytes + i);
    const auto found =
        table == nullptr
            ? hn::And(lanes, hn::Set(d, 0x80))
            : hn::And(
                  hn::TableLookupBytes(hn::LoadDup128(d, table), hn::And(lanes, hn::Set(d, 15))),
                  hn::TableLookupBytes(hn::LoadDup128(d, kBits), hn::ShiftRight<4>(lanes)));
    uint64_t bits = 0;
    hn::StoreMaskBits(d, hn::Ne(found, hn::Zero(d)), reinterpret_cast<uint8_t*>(&bits));
    word |= bits << i;
  }
  return word;
}
#endif

HWY_INLINE uint64_t BitsAt(std::string_view text, size_t start, const uint8_t* table) {
  const uint64_t word = BitsOf(reinterpret_cast<const uint8_t*>(text.data()) + start, table);
  const size_t left = text.size() - start;
  return left < 64 ? word & ((uint64_t{1} << left) - 1) : word;
}

bool AllAscii(std::string_view text) {
  uint64_t others = 0;
  for (size_t start = 0; start < text.size(); start += 64) others |= BitsAt(text, start, nullptr);
  return others == 0;
}

void Mark(std::string_view text, const uint8_t* table, uint64_t* words) {
  for (size_t start = 0; start < text.size(); start += 64) *words++ = BitsAt(text, start, table);
}

AsciiMasks MaskKernels() { return {AllAscii, Mark}; }

}  // namespace threescore::regex::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace threescore::regex {

HWY_EXPORT(MaskKernels);

AsciiMasks AsciiMasks::ForThisProcessor() { return HWY_DYNAMIC_DISPATCH(MaskKernels)(); }

}  // namespace threescore::regex
#endif
