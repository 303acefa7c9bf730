// Kernels over masks, which have a byte per row, 0 or 1: NULLs, booleans and filters. Unless told
// otherwise they read and write up to kBufferSlackBytes past the ends of their buffers.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace threescore {

using Mask = std::shared_ptr<uint8_t>;

// Takes any bytes, and reads none past the end.
size_t CountEqual(const uint8_t* bytes, size_t size, uint8_t value);
inline size_t CountSet(const uint8_t* mask, size_t size) { return CountEqual(mask, size, 1); }

// Clears, in place, the rows whose byte is `value`, and returns how many are left.
size_t ClearWhereEqual(const uint8_t* bytes, uint8_t value, size_t size, uint8_t* mask);

Mask FilledMask(size_t size, bool set);
Mask NotMask(const uint8_t* mask, size_t size);
Mask AndMasks(const uint8_t* a, const uint8_t* b, size_t size);
// In these two an unset pointer stands for all 0, and an input may be returned.
Mask OrMasks(const Mask& a, const Mask& b, size_t size);
Mask AndNotMasks(const Mask& a, const Mask& b, size_t size);

// Writes the numbers of the rows that are set.
void MaskToRows(const uint8_t* mask, size_t size, uint32_t* rows);

// Whether Compress beats fetching `kept` of `size` values, each of `width` bytes, by row number.
bool CompressPays(size_t width, size_t kept, size_t size);
// Copies the values of the rows that are set. `width` is 1, 2, 4 or 8.
void Compress(const void* values, size_t width, const uint8_t* mask, size_t size, void* out);

// out[i] = table[codes[i]], for codes below `entries`, which is at most 128.
void LookUpBytes(const uint8_t* table, size_t entries, const int8_t* codes, size_t size,
                 uint8_t* out);

}  // namespace threescore
