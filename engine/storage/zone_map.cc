#include "engine/storage/zone_map.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "engine/storage/encoding/checks.h"
#include "engine/storage/encoding/dictionary.h"
#include "engine/storage/encoding/integers.h"
#include "engine/storage/encoding/vector_codec.h"
#include "engine/types/json/json_forms.h"
#include "engine/types/utf8.h"
#include "engine/vector/access.h"
#include "engine/vector/masks.h"
#include "engine/vector/numerics.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

constexpr size_t kBoundBytes = 32;

struct ExtremeRows {
  size_t min, max;
};

// Requires a row that is not NULL.
template <typename KeyOf>
ExtremeRows FindExtremes(const Vector& rows, const KeyOf& key_of) {
  size_t row = 0;
  while (rows.IsNull(row)) ++row;
  ExtremeRows found{row, row};
  auto min = key_of(row), max = min;
  for (const uint8_t* nulls = rows.nulls.get(); row < rows.size; ++row) {
    if (nulls != nullptr && nulls[row] != 0) continue;
    const auto key = key_of(row);
    if (key < min) min = key, found.min = row;
    if (max < key) max = key, found.max = row;
  }
  return found;
}

// The least and the greatest of narrow integers or codes without NULLs, as two rows.
Vector ExtremesOfIntegers(const Vector& rows) {
  const auto [min, max] = ExactBounds(rows);
  Vector extremes = Vector::Allocate(Layout::kInt64, 2);
  std::ranges::copy(std::array{min, max}, extremes.mutable_values<int64_t>());
  extremes.scale = rows.scale;
  extremes.dictionary = rows.dictionary;
  return extremes;
}

// Compares first by the first byte, which mostly decides.
struct StringKey {
  explicit StringKey(std::string_view string)
      : first(string.empty() ? 0 : static_cast<uint8_t>(string[0])), string(string) {}
  bool operator<(const StringKey& other) const {
    return first != other.first ? first < other.first : string < other.string;
  }

  uint8_t first;
  std::string_view string;
};

ExtremeRows FindExtremeRows(const Type& type, const Vector& rows) {
  if (rows.layout <= Layout::kInt128) {
    return VisitWide(rows.layout, [&]<typename T>(T) {
      return FindExtremes(rows, [values = rows.values<T>()](size_t row) { return values[row]; });
    });
  }
  if (rows.layout == Layout::kFloat) {
    return FindExtremes(rows, [values = rows.values<double>()](size_t row) {
      return std::isnan(values[row]) ? std::pair(true, 0.0) : std::pair(false, values[row]);
    });
  }
  if (rows.layout == Layout::kInterval) {
    return FindExtremes(rows, [&](size_t row) { return rows.values<Interval>()[row].Span(); });
  }
  if (type.id == TypeId::kNumeric) {
    return FindExtremes(rows, [&](size_t row) { return NumericAt(rows, row); });
  }
  return FindExtremes(rows, [&, values = rows.values<std::string_view>()](size_t row) {
    return StringKey(ComparedPart(type, values[row]));
  });
}

Value LowerBound(const Type& type, std::string_view string) {
  if (string.size() > kBoundBytes) string = ClipToBytes(ComparedPart(type, string), kBoundBytes);
  return Value(std::string(string));
}

// Raises the last byte that can be raised without breaking a character or making padding.
Value UpperBound(const Type& type, std::string_view string) {
  if (string.size() > kBoundBytes) string = ComparedPart(type, string);
  if (string.size() <= kBoundBytes) return Value(std::string(string));
  for (size_t size = kBoundBytes; size > 0; --size) {
    const auto last = static_cast<uint8_t>(string[size - 1]);
    if (IsContinuationByte(string[size]) || last == ' ' - 1 || last == 0x7f || last >= 0xbf) {
      continue;
    }
    std::string bound(string.substr(0, size));
    bound.back() = static_cast<char>(last + 1);
    return Value(std::move(bound));
  }
  return {};
}

}  // namespace

ZoneBounds FindBounds(const Type& type, const Vector& rows) {
  const uint32_t nulls = rows.nulls == nullptr ? 0 : CountSet(rows.nulls.get(), rows.size);
  if (nulls == rows.size || type.representation() >= Representation::kArray ||
      IsJsonType(type.id)) {
    return {.nulls = nulls};
  }
  const Vector candidates = HasBounds(rows) && nulls == 0 ? ExtremesOfIntegers(rows) : rows;
  const auto [min, max] = FindExtremeRows(type, candidates);
  if (type.representation() == Representation::kString) {
    return {LowerBound(type, StringAt(candidates, min)),
            UpperBound(type, StringAt(candidates, max)), nulls};
  }
  return {candidates.ValueAt(type, min), candidates.ValueAt(type, max), nulls};
}

ZoneMap MakeZoneMap(const Type& type, std::span<const ZoneBounds> zones) {
  ZoneMap map;
  std::vector<Value> mins, maxes;
  for (const ZoneBounds& zone : zones) {
    mins.push_back(zone.min);
    maxes.push_back(zone.max);
    map.null_counts.push_back(zone.nulls);
  }
  map.min = Vector::FromValues(type, mins);
  map.max = Vector::FromValues(type, maxes);
  return map;
}

void EncodeZoneMap(const Type& type, const ZoneMap& map, ByteWriter& writer) {
  EncodeVector(type, map.min, nullptr, writer);
  EncodeVector(type, map.max, nullptr, writer);
  EncodeIntegers(std::vector<int64_t>(map.null_counts.begin(), map.null_counts.end()), writer);
}

ZoneMap DecodeZoneMap(const Type& type, std::span<const Zone> zones, ByteReader& reader) {
  ZoneMap map;
  map.min = Flatten(DecodeVector(type, zones.size(), nullptr, reader));
  map.max = Flatten(DecodeVector(type, zones.size(), nullptr, reader));
  for (const uint64_t nulls : DecodeIntegers(reader, zones.size())) {
    RequireWellFormed(nulls <= zones[map.null_counts.size()].rows);
    map.null_counts.push_back(nulls);
  }
  return map;
}

}  // namespace threescore
