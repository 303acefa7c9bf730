// Functions that look for values in arrays. Both sides are first turned into keys, so each loop
// exists only for integers and for strings.
#include <absl/container/flat_hash_set.h>

#include <algorithm>

#include "engine/functions/arrays/array_support.h"
#include "engine/functions/rowwise.h"
#include "engine/types/utf8.h"
#include "engine/vector/booleans.h"
#include "engine/vector/float_order.h"
#include "engine/vector/sort_keys.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

template <typename T>
class Keys {
 public:
  explicit Keys(const Vector& keys)
      : keys_(keys), values_(keys_.values<T>()), row_mask_(keys.constant ? 0 : SIZE_MAX) {}
  bool IsNull(size_t row) const { return keys_.IsNull(row); }
  T operator[](size_t row) const { return values_[row & row_mask_]; }
  // NULL matches NULL.
  bool Matches(size_t row, const Keys& other, size_t other_row) const {
    const bool null = IsNull(row);
    return null == other.IsNull(other_row) && (null || (*this)[row] == other[other_row]);
  }

 private:
  Vector keys_;
  const T* values_;
  size_t row_mask_;
};

template <typename KeyAt>
Vector MapSlots(const Vector& values, const KeyAt& key_at) {
  using Key = decltype(key_at(0));
  Vector keys = AllocateLike(values, LayoutOf<Key>());
  for (size_t row = 0; row < SlotCount(values); ++row)
    keys.mutable_values<Key>()[row] = key_at(row);
  keys.nulls = values.nulls;
  return keys;
}

Vector KeysWithNulls(const Type& type, const Vector& values) {
  Vector keys = SortKeys(type, values);
  keys.nulls = values.nulls;
  return keys;
}

enum class Purpose : uint8_t { kEquality, kOrder };

// Calls visit(Keys, Keys) with keys that compare as the values of the two vectors do.
template <typename Visit>
Vector VisitKeys(const Type& type, const Vector& a, const Vector& b, const Visit& visit,
                 Purpose purpose = Purpose::kEquality) {
  if (!IsComparable(type)) {
    throw SqlError(SqlState::kUndefinedFunction,
                   "could not identify an equality operator for type {}", type.ToString());
  }
  const Representation held = type.representation();
  const bool as_held = purpose == Purpose::kOrder ? OrdersAsHeld(type) : EqualsAsHeld(type);
  std::array sides = {a, b};
  if (held == Representation::kNumeric) AlignNumerics(sides);
  for (Vector& side : sides) {
    if (as_held && held == Representation::kString) {
      if (type.id == TypeId::kBpchar) {
        side = MapSlots(side, [&](size_t row) { return WithoutPadding(StringAt(side, row)); });
      } else if (side.dictionary != nullptr) {
        side = Flatten(side);
      }
    } else if (held == Representation::kFloat) {
      side = MapSlots(side, [&](size_t row) { return FloatOrderKey(side.values<double>()[row]); });
    }
  }
  if (as_held && held == Representation::kString) {
    return visit(Keys<std::string_view>(sides[0]), Keys<std::string_view>(sides[1]));
  }
  if (as_held && HasBounds(sides[0]) && HasBounds(sides[1])) {
    return visit(Keys<int64_t>(rowwise::Widen(sides[0])), Keys<int64_t>(rowwise::Widen(sides[1])));
  }
  return visit(Keys<std::string_view>(KeysWithNulls(type, a)),
               Keys<std::string_view>(KeysWithNulls(type, b)));
}

// Tells whether one array has a key. A long one that is asked often is hashed.
template <typename T>
class Haystack {
 public:
  explicit Haystack(const Keys<T>& keys) : keys_(keys) {}

  void Use(ArrayEntry entry) {
    if (entry.offset == entry_.offset && entry.length == entry_.length) return;
    entry_ = entry;
    searches_ = 0;
    has_null_.reset();
  }

  bool HasNull() {
    if (!has_null_) {
      has_null_ = false;
      for (size_t i = 0; i < entry_.length; ++i) *has_null_ |= keys_.IsNull(entry_.offset + i);
    }
    return *has_null_;
  }

  bool Has(T key) {
    constexpr size_t kFew = 16;
    const size_t end = entry_.offset + entry_.length;
    if (entry_.length > kFew && ++searches_ >= kFew) {
      if (searches_ == kFew) {
        hashed_.clear();
        for (size_t i = entry_.offset; i < end; ++i) {
          if (!keys_.IsNull(i)) hashed_.insert(keys_[i]);
        }
      }
      return hashed_.contains(key);
    }
    for (size_t i = entry_.offset; i < end; ++i) {
      if (keys_[i] == key && !keys_.IsNull(i)) return true;
    }
    return false;
  }

 private:
  const Keys<T>& keys_;
  ArrayEntry entry_{0, 0};
  size_t searches_ = 0;
  std::optional<bool> has_null_;
  absl::flat_hash_set<T> hashed_;
};

// Whether all of the needles, or any, are in the other array. NULL is in none.
Vector FindNeedles(const Call& call, const Vector& haystack_arrays, const Vector& needle_arrays,
                   bool all) {
  const Vector haystacks = TrimElements(haystack_arrays), needles = TrimElements(needle_arrays);
  const auto search = [&]<typename T>(const Keys<T>& hay, const Keys<T>& wanted) {
    Mask truths = AllocateArray<uint8_t>(call.rows);
    Haystack<T> haystack(hay);
    for (size_t row = 0; row < call.rows; ++row) {
      haystack.Use(EntryAt(haystacks, row));
      const ArrayEntry entry = EntryAt(needles, row);
      bool found = all;
      for (size_t i = entry.offset; i < entry.offset + entry.length && found == all; ++i) {
        found = !wanted.IsNull(i) && haystack.Has(wanted[i]);
      }
      truths.get()[row] = found;
    }
    return BoolsFromMask(std::move(truths), call.rows);
  };
  return VisitKeys(call.argument_types[0].element(), FlatElements(haystacks), FlatElements(needles),
                   search);
}

Vector Contains(const Call& call) {
  return FindNeedles(call, call.arguments[0], call.arguments[1], /*all=*/true);
}

Vector IsContained(const Call& call) {
  return FindNeedles(call, call.arguments[1], call.arguments[0], /*all=*/true);
}

// A constant array is hashed once.
Vector Overlaps(const Call& call) {
  const size_t haystack = call.arguments[1].constant ? 1 : 0;
  return FindNeedles(call, call.arguments[haystack], call.arguments[1 - haystack], /*all=*/false);
}

// value = ANY (array)
Vector EqualsAny(const Call& call) {
  const Vector arrays = TrimElements(call.arguments[1]);
  const auto search = [&](const auto& elements, const auto& values) {
    rowwise::Results<std::optional<bool>> results(call.rows);
    Haystack haystack(elements);
    for (size_t row = 0; row < call.rows; ++row) {
      const ArrayEntry entry = EntryAt(arrays, row);
      if (arrays.IsNull(row) || (entry.length > 0 && values.IsNull(row))) {
        results.Skip(row);
        continue;
      }
      haystack.Use(entry);
      const bool found = haystack.Has(values[row]);
      results.Set(row, found || !haystack.HasNull() ? std::optional(found) : std::nullopt);
    }
    return results.Finish(call);
  };
  return VisitKeys(call.argument_types[0], FlatElements(arrays), call.arguments[0], search);
}

// The subscript of the first element. `doing` is refused on several dimensions.
int64_t LowerBoundFor(std::string_view doing, const Vector& arrays, size_t row) {
  if (!HasShapes(arrays)) return 1;
  const ArrayShape shape = ShapeAt(arrays, row);
  if (shape.dimensions <= 1) return shape.dimensions == 0 ? 1 : shape.lowers[0];
  throw SqlError(SqlState::kFeatureNotSupported, "{} multidimensional arrays is not supported",
                 doing);
}

constexpr std::string_view kSearching = "searching for elements in";

Vector Position(const Call& call) {
  const Vector arrays = TrimElements(call.arguments[0]);
  const Vector* starts = call.arguments.size() > 2 ? &call.arguments[2] : nullptr;
  const auto search = [&](const auto& elements, const auto& values) {
    rowwise::Results<std::optional<int64_t>> results(call.rows);
    for (size_t row = 0; row < call.rows; ++row) {
      const ArrayEntry entry = EntryAt(arrays, row);
      const int64_t lower = LowerBoundFor(kSearching, arrays, row);
      int64_t i = 0;
      if (starts != nullptr && entry.length > 0) {
        if (starts->IsNull(row)) {
          throw SqlError(SqlState::kNullValueNotAllowed, "initial position must not be null");
        }
        i = std::max<int64_t>(IntegerAt(*starts, row) - lower, 0);
      }
      while (i < entry.length && !elements.Matches(entry.offset + i, values, row)) ++i;
      results.Set(row, i < entry.length ? std::optional(lower + i) : std::nullopt);
    }
    return results.Finish(call);
  };
  return VisitKeys(call.argument_types[0].element(), FlatElements(arrays), call.arguments[1],
                   search);
}

Vector Positions(const Call& call) {
  const Vector arrays = TrimElements(call.arguments[0]);
  const auto search = [&](const auto& elements, const auto& values) {
    ArrayBuilder builder(call.rows);
    std::vector<int32_t> positions;
    for (size_t row = 0; row < call.rows; ++row) {
      const ArrayEntry entry = EntryAt(arrays, row);
      const int64_t lower = LowerBoundFor(kSearching, arrays, row);
      for (int64_t i = 0; i < entry.length; ++i) {
        if (!elements.Matches(entry.offset + i, values, row)) continue;
        builder.Add(positions.size());
        positions.push_back(static_cast<int32_t>(lower + i));
      }
      arrays.IsNull(row) ? builder.EndNullRow() : builder.EndRow();
    }
    Vector source = Vector::Allocate(Layout::kInt32, positions.size());
    std::ranges::copy(positions, source.mutable_values<int32_t>());
    builder.AddSource(Narrow(source));
    return builder.Finish(TypeId::kInt4);
  };
  return VisitKeys(call.argument_types[0].element(), FlatElements(arrays), call.arguments[1],
                   search);
}

// With no third argument, the elements that match are removed.
Vector Replace(const Call& call) {
  ArrayBuilder builder(call.rows);
  const SourceArrays arrays(call.arguments[0], builder);
  std::optional<ArrayBuilder::Source> replacements;
  if (call.arguments.size() > 2) replacements = builder.AddSource(call.arguments[2]);
  const Type& type = call.result_type.element();
  const auto search = [&](const auto& elements, const auto& values) {
    for (size_t row = 0; row < call.rows; ++row) {
      const ArrayEntry entry = arrays.entry(row);
      for (size_t i = entry.offset; i < entry.offset + entry.length; ++i) {
        if (!elements.Matches(i, values, row)) {
          builder.Add(arrays[i]);
        } else if (replacements) {
          builder.Add((*replacements)[row]);
        }
      }
      if (arrays.IsOrdinary(row)) {
        arrays.IsNull(row) ? builder.EndNullRow() : builder.EndRow();
      } else if (replacements) {
        builder.EndRow(arrays.shape(row));
      } else {
        const int64_t lower = LowerBoundFor("removing elements from", arrays.vector(), row);
        builder.EndRow(ArrayShape().Stacked(std::ssize(builder.row()), lower));
      }
    }
    return builder.Finish(type);
  };
  return VisitKeys(type, FlatElements(arrays.vector()), call.arguments[1], search);
}

// How many of the sorted thresholds are at most the value.
Vector WidthBucket(const Call& call) {
  const Vector arrays = TrimElements(call.arguments[1]);
  const auto search = [&](const auto& thresholds, const auto& values) {
    rowwise::Results<int64_t> results(call.rows);
    for (size_t row = 0; row < call.rows; ++row) {
      const ArrayEntry entry = IsNullRow(call, row) ? ArrayEntry{0, 0} : EntryAt(arrays, row);
      if (entry.length > 0 && HasShapes(arrays) && ShapeAt(arrays, row).dimensions > 1) {
        throw SqlError(SqlState::kArraySubscriptError, "thresholds must be one-dimensional array");
      }
      for (size_t i = 0; FlatElements(arrays).nulls != nullptr && i < entry.length; ++i) {
        if (!thresholds.IsNull(entry.offset + i)) continue;
        throw SqlError(SqlState::kNullValueNotAllowed, "thresholds array must not contain NULLs");
      }
      int64_t low = 0, high = entry.length;
      while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (values[row] < thresholds[entry.offset + middle]) {
          high = middle;
        } else {
          low = middle + 1;
        }
      }
      results.Set(row, low);
    }
    return results.Finish(call);
  };
  return VisitKeys(call.argument_types[0], FlatElements(arrays), call.arguments[0], search,
                   Purpose::kOrder);
}

}  // namespace

void RegisterArraySearch(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr TypeId kItem = kAnyCompatible, kItems = kAnyCompatibleArray;
  AddScalars(registry, {
                           {"@>", {kArray, kArray}, kBool, Contains},
                           {"<@", {kArray, kArray}, kBool, IsContained},
                           {"&&", {kArray, kArray}, kBool, Overlaps},
                           {"equals_any",
                            {kAnyElement, kArray},
                            kBool,
                            EqualsAny,
                            kSeesNulls | kNeverFails | kInternal},
                           {"array_position", {kItems, kItem}, kInt4, Position, kSeesNulls},
                           {"array_position", {kItems, kItem, kInt4}, kInt4, Position, kSeesNulls},
                           {"array_remove", {kItems, kItem}, kItems, Replace, kSeesNulls},
                           {"array_replace", {kItems, kItem, kItem}, kItems, Replace, kSeesNulls},
                           {"width_bucket", {kItem, kItems}, kInt4, WidthBucket},
                       });
  AddScalar(registry, "array_positions", {kItems, kItem}, Type::ArrayOf(kInt4), Positions,
            kSeesNulls);
}

}  // namespace threescore
