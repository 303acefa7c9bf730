// Concatenate of transform.h and batch.h: brings the parts to one form, then copies each once.
#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <cstring>
#include <unordered_map>

#include "engine/vector/access.h"
#include "engine/vector/arrays.h"
#include "engine/vector/batch.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// Different dictionaries are merged if they have, in all, at most one entry per kRowsPerEntry rows,
// or at most kFewEntries.
constexpr size_t kRowsPerEntry = 16;
constexpr size_t kFewEntries = 256;

using Parts = std::vector<Vector>;

// The bytes of `member`, or for a part without them `absent`; unset if no part has them.
std::shared_ptr<uint8_t> JoinBytes(const Parts& parts, size_t rows,
                                   std::shared_ptr<uint8_t> Vector::* member, uint8_t absent) {
  if (std::ranges::none_of(parts, [&](const Vector& part) { return part.*member != nullptr; })) {
    return nullptr;
  }
  auto joined = AllocateArray<uint8_t>(rows);
  uint8_t* out = joined.get();
  for (const Vector& part : parts) {
    const uint8_t* bytes = (part.*member).get();
    if (bytes == nullptr || part.constant) {
      std::memset(out, bytes == nullptr ? absent : *bytes, part.size);
    } else {
      std::memcpy(out, bytes, part.size);
    }
    out += part.size;
  }
  return joined;
}

Vector JoinSlots(const Parts& parts, size_t rows) {
  Layout layout = Layout::kInt8;
  IntRange bounds{INT64_MAX, INT64_MIN};
  for (const Vector& part : parts) {
    layout = std::max(layout, part.layout);
    bounds = {std::min(bounds.min, part.bounds.min), std::max(bounds.max, part.bounds.max)};
  }
  Vector result = Vector::Allocate(layout, rows);
  if (HasBounds(result)) result.bounds = bounds;
  char* out = result.mutable_values<char>();
  for (const Vector& part : parts) {
    const size_t bytes = part.size * LayoutBytes(layout);
    if (part.layout == layout && !part.constant) {
      std::memcpy(out, part.data.get(), bytes);
    } else {
      std::memcpy(out, Expand(ConvertWidth(part, layout)).data.get(), bytes);
    }
    out += bytes;
  }
  return result;
}

Vector JoinPlainStrings(Parts& parts, size_t rows) {
  auto heaps = std::make_shared<std::vector<std::shared_ptr<const void>>>();
  for (Vector& part : parts) {
    if (part.dictionary != nullptr) part = Flatten(part);
    if (heaps->empty() || heaps->back() != part.heap) heaps->push_back(part.heap);
  }
  Vector result = JoinSlots(parts, rows);
  result.heap = std::move(heaps);
  return result;
}

// Gives each distinct string one code.
class DictionaryMerger {
 public:
  int32_t CodeOf(std::string_view string) {
    const auto [entry, added] = codes_.try_emplace({string.data(), string.size()}, codes_.size());
    if (added) entries_.AddRow(string);
    return entry->second;
  }

  const std::vector<int32_t>& CodesOf(const Vector& dictionary) {
    const auto [entry, added] = translations_.try_emplace(&dictionary);
    for (size_t i = 0; added && i < dictionary.size; ++i) {
      entry->second.push_back(CodeOf(StringAt(dictionary, i)));
    }
    return entry->second;
  }

  std::shared_ptr<const Vector> Finish() { return std::make_shared<Vector>(entries_.Finish()); }

 private:
  StringBuilder entries_;
  absl::flat_hash_map<absl::string_view, int32_t> codes_;
  std::unordered_map<const Vector*, std::vector<int32_t>> translations_;
};

Vector JoinWithMergedDictionary(const Parts& parts, size_t rows) {
  DictionaryMerger merger;
  Vector codes = Vector::Allocate(Layout::kInt32, rows);
  auto* out = codes.mutable_values<int32_t>();
  for (const Vector& part : parts) {
    if (part.constant) {
      std::fill_n(out, part.size, merger.CodeOf(StringAt(part, 0)));
    } else {
      const int32_t* translation = merger.CodesOf(*part.dictionary).data();
      VisitInteger(part.layout, [&]<typename T>(T) {
        std::transform(part.values<T>(), part.values<T>() + part.size, out,
                       [=](T code) { return translation[code]; });
      });
    }
    out += part.size;
  }
  codes.dictionary = merger.Finish();
  codes.bounds = {0, static_cast<int64_t>(codes.dictionary->size) - 1};
  return ConvertWidth(codes, NarrowestLayout(codes.bounds));
}

Vector JoinStrings(Parts& parts, size_t rows) {
  std::vector<const Vector*> dictionaries;
  size_t constants = 0;
  for (const Vector& part : parts) {
    if (part.dictionary != nullptr) {
      dictionaries.push_back(part.dictionary.get());
    } else if (part.constant) {
      ++constants;
    } else {
      return JoinPlainStrings(parts, rows);
    }
  }
  std::ranges::sort(dictionaries);
  dictionaries.erase(std::unique(dictionaries.begin(), dictionaries.end()), dictionaries.end());
  if (dictionaries.size() == 1 && constants == 0) {
    Vector result = JoinSlots(parts, rows);
    result.dictionary = parts.front().dictionary;
    return result;
  }
  size_t entries = constants;
  for (const Vector* dictionary : dictionaries) entries += dictionary->size;
  if (entries > std::max(kFewEntries, rows / kRowsPerEntry)) return JoinPlainStrings(parts, rows);
  return JoinWithMergedDictionary(parts, rows);
}

Vector JoinNumerics(Parts& parts, size_t rows) {
  AlignNumerics(parts);
  if (parts.front().layout == Layout::kString) return JoinPlainStrings(parts, rows);
  Vector result = JoinSlots(parts, rows);
  result.scale = parts.front().scale;
  result.display_scales = JoinBytes(parts, rows, &Vector::display_scales, result.scale);
  return result;
}

Vector JoinArrays(const Type& type, Parts& parts, size_t rows) {
  Parts elements;
  for (Vector& part : parts) {
    // Slices of one vector would otherwise each bring all of its elements.
    part = TrimElements(part);
    elements.push_back(part.children->front());
  }
  Vector result = JoinSlots(parts, rows);
  auto* entry = result.mutable_values<ArrayEntry>();
  size_t base = 0;
  for (size_t part = 0; part < parts.size(); ++part) {
    for (size_t i = 0; i < parts[part].size; ++i) (entry++)->offset += base;
    base += elements[part].size;
  }
  if (base > UINT32_MAX) throw SqlError(SqlState::kProgramLimitExceeded, "arrays are too large");
  auto children = std::make_shared<Parts>(1, Concatenate(type.element(), elements));
  if (std::ranges::any_of(parts, HasShapes)) {
    Parts shapes;
    for (const Vector& part : parts) {
      shapes.push_back(HasShapes(part) ? part.children->back()
                                       : Vector::Constant(TypeId::kBytea, Value(std::string()),
                                                          FlatElements(part).size));
    }
    children->push_back(Concatenate(TypeId::kBytea, shapes));
  }
  result.children = std::move(children);
  return result;
}

Vector JoinRecords(const Type& type, Parts& parts, size_t rows) {
  for (Vector& part : parts) part = Expand(part);
  auto fields = std::make_shared<Parts>();
  for (size_t field = 0; field < parts.front().children->size(); ++field) {
    Parts pieces;
    for (const Vector& part : parts) pieces.push_back((*part.children)[field]);
    fields->push_back(Concatenate((*type.children)[field], pieces));
  }
  return {.layout = Layout::kRecord, .size = rows, .children = std::move(fields)};
}

Vector JoinValues(const Type& type, Parts& parts, size_t rows) {
  switch (type.representation()) {
    case Representation::kNumeric:
      return JoinNumerics(parts, rows);
    case Representation::kString:
      return JoinStrings(parts, rows);
    case Representation::kArray:
      return JoinArrays(type, parts, rows);
    case Representation::kRecord:
      return JoinRecords(type, parts, rows);
    default:
      return JoinSlots(parts, rows);
  }
}

// Requires parts that have rows.
Vector Join(const Type& type, Parts& parts, size_t rows) {
  if (parts.empty()) return Vector::FromValues(type, {});
  if (parts.size() == 1) return Expand(parts.front());
  Vector result = JoinValues(type, parts, rows);
  result.nulls = JoinBytes(parts, rows, &Vector::nulls, 0);
  return result;
}

}  // namespace

Vector Concatenate(const Type& type, std::span<const Vector> parts) {
  Parts filled;
  filled.reserve(parts.size());
  size_t rows = 0;
  for (const Vector& part : parts) {
    if (part.size > 0) filled.push_back(part);
    rows += part.size;
  }
  return Join(type, filled, rows);
}

Batch Concatenate(std::span<const Type> types, std::span<const Batch> parts) {
  size_t rows = 0;
  for (const Batch& part : parts) rows += part.rows();
  Batch result(rows);
  Parts filled;
  filled.reserve(parts.size());
  for (size_t i = 0; i < types.size(); ++i) {
    filled.clear();
    for (const Batch& part : parts) {
      if (part.rows() > 0) filled.push_back(part.column(i));
    }
    result.AddColumn(Join(types[i], filled, rows));
  }
  return result;
}

}  // namespace threescore
