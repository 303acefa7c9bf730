// Chooses a scheme of integers.h. Bit packing is the quickest to read, so it is the default. Each
// other scheme looks at a sample, is tried only if that is promising, and must then win clearly.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "engine/storage/encoding/bit_packing.h"
#include "engine/storage/encoding/compression.h"
#include "engine/storage/encoding/integer_scheme.h"
#include "engine/storage/encoding/integers.h"
#include "engine/storage/hashing.h"
#include "engine/vector/common_factor.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

using Values = std::span<const int64_t>;

// Below this, the 64-byte unit of bit packing is mostly padding.
constexpr size_t kLeastToPack = 32;
constexpr size_t kSampleSize = 256;
// The share of the best size so far that a scheme must promise, and the share that it must reach.
constexpr double kPromisedShare = 0.75;
constexpr double kRequiredShare = 0.875;
constexpr double kArchivePromisedShare = 1.05;

// Where in the nesting of schemes a sequence stands.
struct Effort {
  Effort Nested() const { return {compression, depth + 1}; }
  Effort Innermost() const { return {compression, kMaxSchemeDepth}; }

  Compression compression;
  int depth = 0;
};

// Values in their frame of reference.
struct Framed {
  Values values;
  PackingFrame frame;
  size_t runs = 0;
  IntegerBuffer offsets;  // (value - base) / step
  size_t best_bytes = 0;
  double promised_share = kPromisedShare;

  const uint64_t* stored() const { return reinterpret_cast<const uint64_t*>(offsets.data()); }
  bool Promising(double bits_per_value) const {
    return bits_per_value * values.size() < promised_share * 8 * best_bytes;
  }
};

void Encode(Values values, Effort effort, ByteWriter& writer);

// Calls visit(index) for at most kSampleSize indexes from 1 to size - 1, and returns how many.
template <typename Visit>
size_t Sample(size_t size, const Visit& visit) {
  const size_t count = std::min(size - 1, kSampleSize), stride = (size - 1) / count;
  for (size_t i = 0; i < count; ++i)
    visit(1 + i * stride + (HashWord(i) >> 32) * stride / (1UL << 32));
  return count;
}

// The entropy, in bits, of byte_of(index) over a sample.
template <typename ByteOf>
double SampledEntropy(size_t size, const ByteOf& byte_of) {
  static const auto count_times_log = [] {
    std::array<float, kSampleSize + 1> table{};
    // A sample hides the rare bytes, by about this much for each one that it shows.
    constexpr double kBitsPerSymbol = 1.2;
    for (size_t count = 1; count <= kSampleSize; ++count) {
      table[count] = static_cast<float>(count * std::log2(count) - kBitsPerSymbol);
    }
    return table;
  }();
  std::array<uint16_t, 256> counts{};
  const size_t sampled =
      Sample(size, [&](size_t i) { ++counts[static_cast<uint8_t>(byte_of(i))]; });
  float bits = count_times_log[sampled];
  for (const uint16_t count : counts) bits -= count_times_log[count];
  return bits / sampled;
}

// Divides all by `step`. False if one was not a multiple of it.
bool DivideExactly(const Framed& framed, uint64_t step, uint64_t range) {
  return Vectorized([=, in = framed.values.data(), out = framed.offsets.data(),
                     count = framed.values.size(), base = framed.frame.base,
                     divisor = ExactDivisor(step)] {
    uint64_t most = 0;
    for (size_t i = 0; i < count; ++i) {
      const uint64_t quotient = divisor.Divide(WrappingSubtract(in[i], base));
      out[i] = static_cast<int64_t>(quotient);
      most = std::max(most, quotient);
    }
    return most <= range / step;
  });
}

Framed FindFrame(Values values) {
  const auto [min, max, runs] = Vectorized([in = values.data(), count = values.size()] {
    int64_t min = in[0], max = in[0];
    size_t runs = 1;
    for (size_t i = 1; i < count; ++i) {
      min = std::min(min, in[i]);
      max = std::max(max, in[i]);
      runs += in[i] != in[i - 1];
    }
    return std::tuple(min, max, runs);
  });
  Framed framed{values, {.base = min}, runs, IntegerBuffer(runs > 1 ? values.size() : 0)};
  if (runs == 1) return framed;
  const uint64_t range = WrappingSubtract(max, min);
  uint64_t step = range;
  Sample(values.size(), [&, min = min](size_t i) {
    if (step == 1) return;
    const uint64_t remainder = static_cast<uint64_t>(WrappingSubtract(values[i], min)) % step;
    if (remainder != 0) step = std::gcd(step, remainder);
  });
  if (step == 1 || !DivideExactly(framed, step, range)) {
    step = 1;
    ForEachRow(values.size(), [in = values.data(), out = framed.offsets.data(),
                               min = min](size_t i) { out[i] = WrappingSubtract(in[i], min); });
  }
  framed.frame.step = step;
  framed.frame.bits = std::bit_width(range / step);
  return framed;
}

bool TryRuns(const Framed& framed, Effort effort, ByteWriter& writer) {
  constexpr double kBitsPerLength = 3;
  const Values values = framed.values;
  const double bits = static_cast<double>(framed.runs) * (framed.frame.bits + kBitsPerLength);
  if (framed.runs > values.size() / 2 || !framed.Promising(bits / values.size())) return false;
  const IntegerBuffer heads(framed.runs), lengths(framed.runs);
  int64_t* ends = lengths.data();
  size_t run = 0;
  for (size_t i = 1; i < values.size(); ++i) {
    ends[run] = static_cast<int64_t>(i);
    run += values[i] != values[i - 1];
  }
  ends[run] = static_cast<int64_t>(values.size());
  for (size_t i = 0; i < framed.runs; ++i) heads[i] = values[ends[i] - 1];
  std::adjacent_difference(lengths.begin(), lengths.end(), lengths.begin());
  writer.Write(IntegerScheme::kRuns);
  writer.Write(framed.runs);
  Encode(heads, effort.Nested(), writer);
  Encode(lengths, effort.Nested(), writer);
  return true;
}

bool TryDeltas(const Framed& framed, Effort effort, ByteWriter& writer) {
  const Values values = framed.values;
  const uint64_t* stored = framed.stored();
  // A delta costs its own bits, and those that say how many it has.
  double widths = 0, sampled = 0;
  const double entropy = SampledEntropy(values.size(), [&](size_t i) {
    const auto [low, high] = std::minmax(stored[i], stored[i - 1]);
    const auto width = std::bit_width(high - low);
    widths += width;
    ++sampled;
    return width;
  });
  if (!framed.Promising(widths / sampled + entropy)) return false;
  const IntegerBuffer deltas(values.size() - 1);
  ForEachRow(deltas.size(), [in = values.data(), out = deltas.data()](size_t i) {
    out[i] = WrappingSubtract(in[i + 1], in[i]);
  });
  writer.Write(IntegerScheme::kDeltas);
  writer.Write(values.front());
  Encode(deltas, effort.Nested(), writer);
  return true;
}

// Takes out the few values that lie far from the rest, such as a marker for "unknown", or the step
// back to the start of the next distribution.
bool TryPatched(const Framed& framed, Effort effort, ByteWriter& writer) {
  constexpr size_t kValuesPerOutlier = 32;
  const Values values = framed.values;
  std::array<uint64_t, kSampleSize> sample;
  auto end = sample.begin();
  const size_t trimmed =
      Sample(values.size(), [&](size_t i) { *end++ = framed.stored()[i]; }) / kValuesPerOutlier;
  std::nth_element(sample.begin(), sample.begin() + trimmed, end);
  const uint64_t low = sample[trimmed];
  std::nth_element(sample.begin(), end - 1 - trimmed, end);
  const uint64_t width = *(end - 1 - trimmed) - low;
  if (!framed.Promising(std::bit_width(width) + 1)) return false;

  // The usual values reach a little past those of the sample.
  const uint64_t margin = width / 4, first = low - std::min(low, margin);
  const uint64_t usual_width = low - first + width + margin;
  const int64_t usual =
      WrappingAdd(framed.frame.base, static_cast<int64_t>(low * framed.frame.step));
  const IntegerBuffer rest(values.size());
  std::vector<int64_t> rows, outliers;
  for (size_t i = 0; i < values.size(); ++i) {
    rest[i] = values[i];
    if (framed.stored()[i] - first <= usual_width) continue;
    rows.push_back(static_cast<int64_t>(i));
    outliers.push_back(std::exchange(rest[i], usual));
  }
  if (rows.empty()) return false;
  writer.Write(IntegerScheme::kPatched);
  writer.Write(rows.size());
  Encode(rows, effort.Innermost(), writer);
  Encode(outliers, effort.Innermost(), writer);
  Encode(rest, effort.Nested(), writer);
  return true;
}

// Numbers distinct integers in the order of their arrival.
class IntegerCodes {
 public:
  explicit IntegerCodes(size_t most_entries) : slots_(std::bit_ceil(4 * most_entries), -1) {}

  int32_t CodeOf(int64_t value) {
    for (size_t slot = HashWord(value);; ++slot) {
      int32_t& code = slots_[slot & (slots_.size() - 1)];
      if (code < 0) {
        code = static_cast<int32_t>(entries_.size());
        entries_.push_back(value);
      }
      if (entries_[code] == value) return code;
    }
  }
  const std::vector<int64_t>& entries() const { return entries_; }

 private:
  std::vector<int32_t> slots_;
  std::vector<int64_t> entries_;
};

bool TryIntegerDictionary(const Framed& framed, Effort effort, ByteWriter& writer) {
  constexpr size_t kMostEntries = 2048;
  const Values values = framed.values;
  if (!framed.Promising(2)) return false;
  IntegerCodes in_sample(kSampleSize);
  const size_t sampled = Sample(values.size(), [&](size_t i) { in_sample.CodeOf(values[i]); });
  const double distinct = in_sample.entries().size(), repeats = sampled - distinct;
  // Among s draws from d values, about s * s / 2d repeat an earlier one.
  const double expected = std::max(distinct, sampled * distinct / (2 * repeats + 1));
  if (expected > kMostEntries || !framed.Promising(std::log2(expected) + 1)) return false;
  IntegerCodes table(kMostEntries);
  const IntegerBuffer codes(values.size());
  for (size_t i = 0; i < values.size(); ++i) {
    codes[i] = table.CodeOf(values[i]);
    if (table.entries().size() > kMostEntries) return false;
  }
  writer.Write(IntegerScheme::kDictionary);
  writer.Write(table.entries().size());
  Encode(table.entries(), effort.Innermost(), writer);
  Encode(codes, effort.Nested(), writer);
  return true;
}

bool TryPlanes(const Framed& framed, Effort /*effort*/, ByteWriter& writer) {
  double bits = 0;
  for (uint64_t plane = 0; plane < framed.frame.planes(); ++plane) {
    bits += SampledEntropy(framed.values.size(),
                           [&](size_t i) { return framed.stored()[i] >> 8 * plane; });
  }
  if (!framed.Promising(bits)) return false;
  writer.Write(IntegerScheme::kPlanes);
  writer.Write(framed.frame);
  std::string bytes(framed.values.size(), 0);
  for (uint64_t plane = 0; plane < framed.frame.planes(); ++plane) {
    ForEachRow(bytes.size(), [in = framed.stored(), out = bytes.data(), plane](size_t i) {
      out[i] = static_cast<char>(in[i] >> 8 * plane);
    });
    CompressBytes(bytes, Compression::kUsual, writer);  // Planes have no matches to search for.
  }
  return true;
}

void WriteListed(Values values, ByteWriter& writer) {
  writer.Write(IntegerScheme::kListed);
  int64_t previous = 0;
  for (const int64_t value : values) {
    writer.Write(WrappingSubtract(value, previous));
    previous = value;
  }
}

void Encode(Values values, Effort effort, ByteWriter& writer) {
  if (values.empty()) return;
  Framed framed = FindFrame(values);
  if (framed.runs == 1) {
    writer.Write(IntegerScheme::kConstant);
    writer.Write(values.front());
    return;
  }
  if (values.size() < kLeastToPack) return WriteListed(values, writer);

  const int bits = static_cast<int>(framed.frame.bits);
  const size_t packed_bytes = PackedBytes(values.size(), bits);
  framed.best_bytes = packed_bytes;
  const bool archives = effort.compression == Compression::kArchive;
  if (archives) framed.promised_share = kArchivePromisedShare;
  std::string best;
  for (const auto attempt : {TryRuns, TryPatched, TryDeltas, TryIntegerDictionary, TryPlanes}) {
    if (effort.compression == Compression::kLight) break;
    if (effort.depth >= kMaxSchemeDepth && attempt != TryPlanes) continue;
    ByteWriter trial;
    if (attempt(framed, effort, trial) &&
        trial.bytes().size() < (archives ? 1 : kRequiredShare) * framed.best_bytes) {
      best = trial.Finish();
      framed.best_bytes = best.size();
    }
  }
  if (!best.empty()) return writer.WriteRaw(best.data(), best.size());
  const auto packed = AllocateArray<char>(packed_bytes);
  PackBits(framed.stored(), values.size(), bits, packed.get());
  writer.Write(IntegerScheme::kPacked);
  writer.Write(framed.frame);
  writer.WriteRaw(packed.get(), packed_bytes);
}

}  // namespace

void EncodeIntegers(std::span<const int64_t> values, ByteWriter& writer, Compression compression) {
  Encode(values, {compression}, writer);
}

}  // namespace threescore
