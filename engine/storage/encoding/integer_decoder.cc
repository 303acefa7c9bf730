// Reads the schemes of integers.h.
#include <algorithm>
#include <array>

#include "engine/storage/encoding/bit_packing.h"
#include "engine/storage/encoding/checks.h"
#include "engine/storage/encoding/compression.h"
#include "engine/storage/encoding/integer_scheme.h"
#include "engine/storage/encoding/integers.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// Not empty, and followed by slack.
using Output = std::span<int64_t>;

void Decode(ByteReader& reader, int depth, Output out);

IntegerBuffer DecodeInner(ByteReader& reader, int depth, size_t count) {
  IntegerBuffer values(count);
  Decode(reader, depth + 1, values);
  return values;
}

PackingFrame ReadFrame(ByteReader& reader) {
  const auto frame = reader.Read<PackingFrame>();
  RequireWellFormed(frame.bits >= 1 && frame.bits <= 64);
  return frame;
}

void ApplyFrame(PackingFrame frame, Output out) {
  if (frame.step == 1) {
    if (frame.base == 0) return;
    return ForEachRow(out.size(), [base = frame.base, values = out.data()](size_t i) {
      values[i] = WrappingAdd(base, values[i]);
    });
  }
  ForEachRow(out.size(), [frame, values = out.data()](size_t i) {
    values[i] = WrappingAdd(frame.base, static_cast<int64_t>(frame.step * values[i]));
  });
}

void DecodeConstant(ByteReader& reader, int /*depth*/, Output out) {
  std::ranges::fill(out, reader.Read<int64_t>());
}

void DecodeListed(ByteReader& reader, int /*depth*/, Output out) {
  int64_t previous = 0;
  for (int64_t& value : out) value = previous = WrappingAdd(previous, reader.Read<int64_t>());
}

void DecodePacked(ByteReader& reader, int /*depth*/, Output out) {
  const PackingFrame frame = ReadFrame(reader);
  const int bits = static_cast<int>(frame.bits);
  UnpackBits(reader.ReadRaw(PackedBytes(out.size(), bits)), out.size(), bits,
             reinterpret_cast<uint64_t*>(out.data()));
  ApplyFrame(frame, out);
}

void DecodePlanes(ByteReader& reader, int /*depth*/, Output out) {
  const PackingFrame frame = ReadFrame(reader);
  const auto bytes = AllocateArray<char>(out.size());
  std::ranges::fill(out, 0);
  for (uint64_t plane = 0; plane < frame.planes(); ++plane) {
    DecompressBytes(reader, {bytes.get(), out.size()});
    ForEachRow(out.size(), [in = bytes.get(), values = out.data(), plane](size_t i) {
      values[i] |= static_cast<int64_t>(uint64_t{static_cast<uint8_t>(in[i])} << 8 * plane);
    });
  }
  ApplyFrame(frame, out);
}

void DecodeDeltas(ByteReader& reader, int depth, Output out) {
  auto sum = reader.Read<int64_t>();
  out[0] = 0;
  Decode(reader, depth + 1, out.subspan(1));
  for (int64_t& value : out) value = sum = WrappingAdd(sum, value);
}

template <typename T>
void DecodeRuns(ByteReader& reader, int depth, std::span<T> out) {
  const size_t runs = ReadAtMost(reader, out.size());
  const IntegerBuffer heads = DecodeInner(reader, depth, runs);
  const IntegerBuffer lengths = DecodeInner(reader, depth, runs);
  // Writing past a short run's end saves a mispredicted branch.
  constexpr size_t kStride = 64 / sizeof(T);
  size_t done = 0;
  for (size_t run = 0; run < runs; ++run) {
    const size_t length = lengths[run];
    RequireWellFormed(length <= out.size() - done && heads[run] == static_cast<T>(heads[run]));
    for (size_t i = 0; i < length; i += kStride) {
      std::fill_n(out.data() + done + i, kStride, static_cast<T>(heads[run]));
    }
    done += length;
  }
  RequireWellFormed(done == out.size());
}

void DecodeCodedIntegers(ByteReader& reader, int depth, Output out) {
  const IntegerBuffer entries = DecodeInner(reader, depth, ReadAtMost(reader, out.size()));
  Decode(reader, depth + 1, out);
  for (int64_t& value : out) {
    RequireWellFormed(static_cast<uint64_t>(value) < entries.size());
    value = entries[value];
  }
}

void DecodePatched(ByteReader& reader, int depth, Output out) {
  const size_t size = ReadAtMost(reader, out.size());
  const IntegerBuffer rows = DecodeInner(reader, depth, size);
  const IntegerBuffer outliers = DecodeInner(reader, depth, size);
  Decode(reader, depth + 1, out);
  for (size_t i = 0; i < size; ++i) {
    RequireWellFormed(static_cast<uint64_t>(rows[i]) < out.size());
    out[rows[i]] = outliers[i];
  }
}

void Decode(ByteReader& reader, int depth, Output out) {
  // In the order of IntegerScheme.
  static constexpr std::array kDecoders = {DecodeConstant,      DecodeListed, DecodePacked,
                                           DecodePlanes,        DecodeDeltas, DecodeRuns<int64_t>,
                                           DecodeCodedIntegers, DecodePatched};
  if (out.empty()) return;
  RequireWellFormed(depth <= kMaxSchemeDepth);
  kDecoders[ReadAtMost(reader, kDecoders.size() - 1)](reader, depth, out);
}

}  // namespace

IntegerBuffer DecodeIntegers(ByteReader& reader, size_t count) {
  IntegerBuffer values(count);
  Decode(reader, 0, values);
  return values;
}

std::shared_ptr<int8_t> DecodeRunsOfBytes(ByteReader& reader, size_t count) {
  if (count == 0 || !reader.rest().starts_with(static_cast<char>(IntegerScheme::kRuns)))
    return nullptr;
  reader.Read<IntegerScheme>();
  auto bytes = AllocateArray<int8_t>(count);
  DecodeRuns(reader, 0, std::span(bytes.get(), count));
  return bytes;
}

}  // namespace threescore
