#include "engine/vector/masks.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "engine/base/memory.h"
#include "engine/vector/simd.h"
#include "engine/vector/vectorize.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "engine/vector/masks.cc"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace threescore::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

constexpr size_t kWordRows = 64;
constexpr hn::ScalableTag<uint8_t> kBytes;

// A bit for each of the next 64 rows, of which `left` exist.
HWY_INLINE uint64_t MaskWord(const uint8_t* mask, size_t left) {
  uint64_t word = 0;
  for (size_t i = 0; i < kWordRows; i += hn::Lanes(kBytes)) {
    uint64_t bits = 0;
    hn::StoreMaskBits(kBytes, hn::Ne(hn::LoadU(kBytes, mask + i), hn::Zero(kBytes)),
                      reinterpret_cast<uint8_t*>(&bits));
    word |= bits << i;
  }
  return left < kWordRows ? word & ((uint64_t{1} << left) - 1) : word;
}

// Highway's CompressStore compresses into memory, which is very slow on some AMD processors.
template <typename D>
HWY_INLINE size_t StoreKept(D d, hn::Vec<D> values, uint64_t bits, hn::TFromD<D>* out) {
  const auto keep = hn::LoadMaskBits(d, reinterpret_cast<const uint8_t*>(&bits));
  hn::StoreU(hn::Compress(values, keep), d, out);
  return hn::CountTrue(d, keep);
}

size_t CountBytes(const uint8_t* bytes, size_t size, uint8_t value) {
  const auto wanted = hn::Set(kBytes, value);
  size_t count = 0, i = 0;
  for (; i + hn::Lanes(kBytes) <= size; i += hn::Lanes(kBytes)) {
    count += hn::CountTrue(kBytes, hn::Eq(hn::LoadU(kBytes, bytes + i), wanted));
  }
  for (; i < size; ++i) count += bytes[i] == value;
  return count;
}

size_t ClearRows(const uint8_t* bytes, uint8_t value, size_t size, uint8_t* mask) {
  const auto unwanted = hn::Set(kBytes, value);
  size_t count = 0;
  for (size_t i = 0; i < size; i += hn::Lanes(kBytes)) {
    const auto left = hn::IfThenZeroElse(hn::Eq(hn::LoadU(kBytes, bytes + i), unwanted),
                                         hn::LoadU(kBytes, mask + i));
    hn::StoreU(left, kBytes, mask + i);
    const auto set = hn::Ne(left, hn::Zero(kBytes));
    const bool whole = i + hn::Lanes(kBytes) <= size;
    count += whole ? hn::CountTrue(kBytes, set) : std::popcount(MaskWord(mask + i, size - i));
  }
  return count;
}

void ListRows(const uint8_t* mask, size_t size, uint32_t* rows) {
  for (size_t start = 0; start < size; start += kWordRows) {
    uint64_t word = MaskWord(mask + start, size - start);
    const size_t count = std::popcount(word);
#if HWY_TARGET == HWY_AVX3_DL
    const hn::ScalableTag<uint32_t> d;
    const hn::Rebind<uint8_t, decltype(d)> quarter;
    HWY_ALIGN uint8_t offsets[kWordRows];
    StoreKept(kBytes, hn::Iota(kBytes, 0), word, offsets);
    size_t i = 0;
    do {
      hn::StoreU(hn::Add(hn::PromoteTo(d, hn::Load(quarter, offsets + i)), hn::Set(d, start)), d,
                 rows + i);
      i += hn::Lanes(d);
    } while (i < count);
#else
    // Eight at a time, needed or not, so that the branch is predictable.
    for (size_t i = 0; i < count; i += 8) {
      for (size_t k = 0; k < 8; ++k, word &= word - 1) rows[i + k] = start + std::countr_zero(word);
    }
#endif
    rows += count;
  }
}

template <typename T>
void CompressAs(const void* from, const uint8_t* mask, size_t size, void* to) {
  const hn::ScalableTag<T> d;
  const T* values = static_cast<const T*>(from);
  T* out = static_cast<T*>(to);
  size_t start = 0;
  for (; start + kWordRows <= size; start += kWordRows) {
    const uint64_t word = MaskWord(mask + start, kWordRows);
    for (size_t i = 0; i < kWordRows; i += hn::Lanes(d)) {
      out += StoreKept(d, hn::LoadU(d, values + start + i), word >> i, out);
    }
  }
  const uint64_t word = MaskWord(mask + start, size - start);
  for (size_t i = 0; start + i < size; i += hn::Lanes(d)) {
    out += StoreKept(d, hn::LoadU(d, values + start + i), word >> i, out);
  }
}

void CompressValues(const void* values, size_t width, const uint8_t* mask, size_t size, void* out) {
  if (width == 1) CompressAs<uint8_t>(values, mask, size, out);
  if (width == 2) CompressAs<uint16_t>(values, mask, size, out);
  if (width == 4) CompressAs<uint32_t>(values, mask, size, out);
  if (width == 8) CompressAs<uint64_t>(values, mask, size, out);
}

void LookUp(const uint8_t* table, size_t entries, const int8_t* codes, size_t size, uint8_t* out) {
  constexpr size_t kPart = 16;  // The entries that one shuffle can tell apart.
  for (size_t i = 0; i < size; i += hn::Lanes(kBytes)) {
    const auto code = hn::LoadU(kBytes, reinterpret_cast<const uint8_t*>(codes) + i);
    const auto low = hn::And(code, hn::Set(kBytes, kPart - 1));
    const auto high = hn::Xor(code, low);
    auto found = hn::TableLookupBytes(hn::LoadDup128(kBytes, table), low);
    for (size_t first = kPart; first < entries; first += kPart) {
      found =
          hn::IfThenElse(hn::Eq(high, hn::Set(kBytes, first)),
                         hn::TableLookupBytes(hn::LoadDup128(kBytes, table + first), low), found);
    }
    hn::StoreU(found, kBytes, out + i);
  }
}

}  // namespace threescore::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace threescore {
namespace {

template <typename Combine>
Mask CombineMasks(const uint8_t* a, const uint8_t* b, size_t size, Combine combine) {
  Mask result = AllocateArray<uint8_t>(size);
  uint8_t* out = result.get();
  ForEachRow(size, [=](size_t i) { out[i] = combine(a[i], b[i]); });
  return result;
}

}  // namespace

HWY_EXPORT(CountBytes);
HWY_EXPORT(ClearRows);
HWY_EXPORT(ListRows);
HWY_EXPORT(CompressValues);
HWY_EXPORT(LookUp);

size_t CountEqual(const uint8_t* bytes, size_t size, uint8_t value) {
  return HWY_DYNAMIC_DISPATCH(CountBytes)(bytes, size, value);
}

size_t ClearWhereEqual(const uint8_t* bytes, uint8_t value, size_t size, uint8_t* mask) {
  return HWY_DYNAMIC_DISPATCH(ClearRows)(bytes, value, size, mask);
}

Mask FilledMask(size_t size, bool set) {
  Mask mask = AllocateArray<uint8_t>(size);
  std::memset(mask.get(), set, size);
  return mask;
}

Mask NotMask(const uint8_t* mask, size_t size) {
  return CombineMasks(mask, mask, size, [](uint8_t x, uint8_t) { return x ^ 1; });
}

Mask AndMasks(const uint8_t* a, const uint8_t* b, size_t size) {
  return CombineMasks(a, b, size, [](uint8_t x, uint8_t y) { return x & y; });
}

Mask OrMasks(const Mask& a, const Mask& b, size_t size) {
  if (a == nullptr || b == nullptr || a == b) return a != nullptr ? a : b;
  return CombineMasks(a.get(), b.get(), size, [](uint8_t x, uint8_t y) { return x | y; });
}

Mask AndNotMasks(const Mask& a, const Mask& b, size_t size) {
  if (a == nullptr || b == nullptr) return a;
  return CombineMasks(a.get(), b.get(), size, [](uint8_t x, uint8_t y) { return x & ~y; });
}

void MaskToRows(const uint8_t* mask, size_t size, uint32_t* rows) {
  HWY_DYNAMIC_DISPATCH(ListRows)(mask, size, rows);
}

bool CompressPays(size_t width, size_t kept, size_t size) {
  if (width > sizeof(uint64_t)) return false;
  // Compressing one register costs about as much as fetching two values.
  const SimdLevel level = ChosenSimdLevel();
  if (level == SimdLevel::kAvx512) return kept * 32 >= size * width;
  return level == SimdLevel::kAvx2 && width >= sizeof(uint32_t) && kept * 12 >= size * width;
}

void Compress(const void* values, size_t width, const uint8_t* mask, size_t size, void* out) {
  HWY_DYNAMIC_DISPATCH(CompressValues)(values, width, mask, size, out);
}

void LookUpBytes(const uint8_t* table, size_t entries, const int8_t* codes, size_t size,
                 uint8_t* out) {
  HWY_DYNAMIC_DISPATCH(LookUp)(table, entries, codes, size, out);
}

}  // namespace threescore
#endif
