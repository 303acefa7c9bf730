#include "engine/storage/distinct_sketch.h"

#include <algorithm>
#include <bit>

#include "engine/storage/encoding/checks.h"
#include "engine/storage/encoding/dictionary.h"
#include "engine/storage/encoding/integers.h"
#include "engine/storage/hashing.h"
#include "engine/vector/access.h"
#include "engine/vector/numerics.h"
#include "engine/vector/sort_keys.h"

namespace threescore {
namespace {

uint64_t HashWide(UInt128 wide) {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  return HashWord(static_cast<uint64_t>(wide >> 64) * kOdd + std::rotr<uint64_t>(wide, 32));
}

// Brought to the largest scale, with wrapping, a numeric is the same whatever scale it was held at.
UInt128 ScaleFactor(int scale) { return PowerOfTen(kMaxFastDigits - scale); }

uint64_t HashValue(const Type& type, const Value& value) {
  if (type.id == TypeId::kNumeric) {
    const int scale = std::min(value.numeric().scale(), kMaxFastDigits);
    if (const auto fast = value.numeric().Unscaled(scale))
      return HashWide(*fast * ScaleFactor(scale));
  }
  std::string key;
  AppendSortKey(type, value, key);
  return HashBytes(key);
}

}  // namespace

template <typename HashOf>
void DistinctSketch::AddRows(const Vector& values, const HashOf& hash_of_row) {
  const uint8_t* nulls = values.nulls.get();
  for (size_t row = 0, rows = values.size; row < rows; ++row) {
    if (nulls == nullptr || nulls[row] == 0) hashes_.Add(hash_of_row(row));
  }
}

template <typename HashOf>
void DistinctSketch::AddIntegers(const Vector& values, const HashOf& hash_of_integer) {
  const int64_t min = values.bounds.min;
  const uint64_t range = static_cast<uint64_t>(values.bounds.max) - static_cast<uint64_t>(min);
  VisitInteger(values.layout, [&]<typename T>(T) {
    const T* in = values.values<T>();
    if (range >= values.size) {
      return AddRows(values, [=](size_t row) { return hash_of_integer(in[row]); });
    }
    // There must be repeats, so hash each value once.
    std::vector<uint8_t> seen(range + 1);
    uint8_t* marks = seen.data();
    const uint8_t* nulls = values.nulls.get();
    for (size_t row = 0, rows = values.size; row < rows; ++row) {
      if (nulls == nullptr || nulls[row] == 0) marks[in[row] - min] = 1;
    }
    for (size_t offset = 0; offset <= range; ++offset) {
      if (marks[offset] != 0) hashes_.Add(hash_of_integer(min + static_cast<int64_t>(offset)));
    }
  });
}

void DistinctSketch::Add(const Type& type, const Vector& values) {
  const auto hash_string = [&](const Vector& strings) {
    return [&type, in = strings.values<std::string_view>()](size_t row) {
      return HashBytes(ComparedPart(type, in[row]));
    };
  };
  if (values.dictionary != nullptr) {
    AddIntegers(values, hash_string(*values.dictionary));
  } else if (type.representation() == Representation::kString) {
    AddRows(values, hash_string(values));
  } else if (type.representation() == Representation::kInteger) {
    AddIntegers(values, [](int64_t integer) { return HashWord(integer); });
  } else if (values.layout <= Layout::kInt128) {
    const auto hash = [factor = ScaleFactor(values.scale)](Int128 unscaled) {
      return HashWide(unscaled * factor);
    };
    if (HasBounds(values)) return AddIntegers(values, hash);
    AddRows(values, [&](size_t row) { return hash(values.values<Int128>()[row]); });
  } else if (values.layout == Layout::kFloat) {
    AddRows(values, [in = values.values<double>()](size_t row) {
      return HashWord(std::bit_cast<uint64_t>(in[row] + 0.0));  // The sum is never -0.
    });
  } else if (values.layout == Layout::kInterval) {
    AddRows(values, [&](size_t row) { return HashWide(values.values<Interval>()[row].Span()); });
  } else if (type.children != nullptr) {
    const Vector keys = SortKeys(type, values);
    AddRows(values, [&](size_t row) { return HashBytes(StringAt(keys, row)); });
  } else {
    AddRows(values, [&](size_t row) { return HashValue(type, values.ValueAt(type, row)); });
  }
}

void DistinctSketch::Serialize(ByteWriter& writer) const {
  EncodeIntegers(std::vector<int64_t>(hashes_.registers.begin(), hashes_.registers.end()), writer);
}

DistinctSketch DistinctSketch::Deserialize(ByteReader& reader) {
  DistinctSketch sketch;
  std::ranges::transform(DecodeIntegers(reader, sketch.hashes_.registers.size()),
                         sketch.hashes_.registers.begin(), [](uint64_t rank) {
                           RequireWellFormed(rank <= HyperLogLog::kMaxRank);
                           return rank;
                         });
  return sketch;
}

}  // namespace threescore
