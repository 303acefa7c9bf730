// A key starts with kPresent, or is just kAbsent. The keys of an array's or a record's items are
// made as one vector, and then joined.
#include "engine/vector/sort_keys.h"

#include <cstring>

#include "engine/types/folding.h"
#include "engine/types/json/json_writer.h"
#include "engine/vector/access.h"
#include "engine/vector/arrays.h"
#include "engine/vector/booleans.h"
#include "engine/vector/folded_strings.h"
#include "engine/vector/string_builder.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

constexpr std::string_view kEnd{"\0", 1}, kPresent = "\1", kAbsent = "\2";

// Ends an ordinary array. Other shapes of as many elements have a lower or a higher second byte.
constexpr std::string_view kOrdinaryEnd{"\0\2", 2};

// Has append(row, builder) write each row that is not NULL.
template <typename Append>
Vector BuildKeys(const Vector& values, const Append& append) {
  constexpr size_t kUsualBytes = 16;
  StringBuilder builder(values.size, values.size * kUsualBytes);
  for (size_t row = 0; row < values.size; builder.EndRow(), ++row) {
    const bool null = values.IsNull(row);
    char* const mark = builder.Reserve(1);
    *mark = null ? kAbsent[0] : kPresent[0];
    builder.Commit(mark + 1);
    if (!null) append(row, builder);
  }
  return builder.Finish();
}

// A byte for the sign and the number of bytes, and then only those: small integers have short keys.
void AppendInteger(int64_t integer, StringBuilder& builder) {
  const int bytes =
      (static_cast<int>(std::bit_width<uint64_t>(integer < 0 ? ~integer : integer)) + 7) / 8;
  char* const out = builder.Reserve(1 + sizeof integer);
  out[0] = static_cast<char>(integer < 0 ? 8 - bytes : 9 + bytes);
  const uint64_t high_first =
      __builtin_bswap64(static_cast<uint64_t>(integer) << (64 - 8 * bytes) % 64);
  std::memcpy(out + 1, &high_first, sizeof high_first);
  builder.Commit(out + 1 + bytes);
}

Vector ArrayKeys(const Type& type, const Vector& vector) {
  const Vector arrays = TrimElements(vector);
  const Vector elements = SortKeys(type.element(), Expand(FlatElements(arrays)));
  return BuildKeys(
      arrays, [&, keys = elements.values<std::string_view>()](size_t row, StringBuilder& builder) {
        const ArrayEntry entry = EntryAt(arrays, row);
        if (entry.length > 0) {
          builder.Append({keys[entry.offset].begin(), keys[entry.offset + entry.length - 1].end()});
        }
        if (!HasShapes(arrays) || EncodedShapeAt(arrays, row).empty())
          return builder.Append(kOrdinaryEnd);
        const ArrayShape shape = ShapeAt(arrays, row);
        builder.Append(kEnd);
        builder.Append(shape < ArrayShape::Decode("", entry.length) ? "\1" : "\3");
        // The elements already tell the length of the last dimension.
        AppendInteger(shape.dimensions, builder);
        for (int i = 0; i + 1 < shape.dimensions; ++i) AppendInteger(shape.lengths[i], builder);
        for (int i = 0; i < shape.dimensions; ++i) AppendInteger(shape.lowers[i], builder);
      });
}

Vector RecordKeys(const Type& type, const Vector& records) {
  std::vector<Vector> fields;
  for (const Vector& field : *records.children) {
    fields.push_back(SortKeys((*type.children)[fields.size()], WithNulls(field, records.nulls)));
  }
  return BuildKeys(records, [&](size_t row, StringBuilder& builder) {
    for (const Vector& field : fields) builder.Append(StringAt(field, row));
  });
}

// The result is contiguous.
Vector RowKeys(const Type& type, const Vector& values) {
  if (type.id == TypeId::kArray) return ArrayKeys(type, values);
  if (type.id == TypeId::kRecord) return RecordKeys(type, values);
  if (type.representation() == Representation::kInteger && OrdersAsHeld(type)) {
    const Vector wide = ConvertWidth(values, Layout::kInt64);
    return BuildKeys(wide, [integers = wide.values<int64_t>()](size_t row, StringBuilder& builder) {
      AppendInteger(integers[row], builder);
    });
  }
  // No text holds a zero byte.
  if (IsText(type.id) && type.id != TypeId::kBpchar && OrdersAsHeld(type)) {
    return BuildKeys(values, [&](size_t row, StringBuilder& builder) {
      builder.Append(StringAt(values, row));
      builder.Append(kEnd);
    });
  }
  std::string key;
  const std::optional<Folding> folding = FoldingOf(type);
  return BuildKeys(values, [&](size_t row, StringBuilder& builder) {
    key.clear();
    if (folding) {
      AppendFoldedSortKey(*folding, StringAt(values, row), key);
      key += kEnd;
    } else if (type.id == TypeId::kJsonb) {
      AppendJsonbKey(Jsonb(StringAt(values, row)), key);
    } else {
      AppendSortKey(type, values.ValueAt(type, row), key);
    }
    builder.Append(key);
  });
}

}  // namespace

Vector SortKeys(const Type& type, const Vector& values) {
  if (!values.constant) return RowKeys(type, values);
  Vector keys = RowKeys(type, Expand(Slice(values, 0, 1)));
  keys.constant = true;
  keys.contiguous = false;
  keys.size = values.size;
  return keys;
}

Vector EqualityKeys(const Type& type, const Vector& values) {
  if (const auto folding = FoldingOf(type)) return WithoutPadding(FoldStrings(*folding, values));
  if (type.id != TypeId::kJsonb) return SortKeys(type, values);
  JsonbBuilder scratch;
  StringBuilder builder(SlotCount(values));
  for (size_t row = 0; row < SlotCount(values); ++row) {
    builder.AddRow(CanonicalBytes(Jsonb(StringAt(values, row)), scratch));
  }
  Vector keys = builder.Finish();
  keys.constant = values.constant;
  keys.contiguous = !values.constant;
  keys.size = values.size;
  return keys;
}

}  // namespace threescore
