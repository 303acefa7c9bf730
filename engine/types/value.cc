#include "engine/types/value.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "engine/base/serial.h"
#include "engine/types/array_shape.h"
#include "engine/types/big_endian.h"
#include "engine/types/collation.h"
#include "engine/types/decimal_key.h"
#include "engine/types/enum_labels.h"
#include "engine/types/json/jsonb.h"
#include "engine/types/utf8.h"

namespace threescore {
namespace {

template <typename T>
int Compare(const T& a, const T& b) {
  return a < b ? -1 : b < a ? 1 : 0;
}

std::string_view ComparedBytes(const Type& type, const Value& value) {
  return type.id == TypeId::kBpchar ? WithoutPadding(value.string()) : value.string();
}

bool IsCollated(const Type& type) {
  return type.collation != nullptr && !type.collation->is_bytewise();
}

int64_t ComparedInteger(const Type& type, const Value& value) {
  return type.id == TypeId::kEnum ? static_cast<int64_t>(EnumRank(type, value.integer()))
                                  : value.integer();
}

const Type& ItemType(const Type& type, size_t index) {
  return (*type.children)[type.id == TypeId::kArray ? 0 : index];
}

// An integer that is ordered as the float is: the zeros are one, and NaN is highest.
int64_t FloatRank(double real) {
  if (std::isnan(real)) return INT64_MAX;
  const auto bits = std::bit_cast<int64_t>(real);
  return bits < 0 ? INT64_MIN - bits : bits;
}

void AppendIntegerKey(int64_t integer, std::string& key) {
  AppendBigEndian(integer ^ INT64_MIN, key);
}

void AppendNumericKey(const Numeric& numeric, std::string& key) {
  if (numeric.is_finite()) return AppendDecimalKey(numeric.ToString(), key);
  key += static_cast<char>(numeric.is_nan() ? 5 : 2 + 2 * numeric.sign());
}

// A zero byte becomes 00 ff, and 00 00 ends the string.
void AppendStringKey(std::string_view bytes, std::string& key) {
  for (size_t zero = 0; (zero = bytes.find('\0')) != std::string_view::npos;) {
    key.append(bytes.substr(0, zero + 1)) += '\xff';
    bytes.remove_prefix(zero + 1);
  }
  key.append(bytes).append(2, '\0');
}

ArrayShape ShapeOf(const Value& array) {
  return ArrayShape::Decode(array.shape(), array.items().size());
}

// Follows the elements, which already tell the length of a single dimension.
void AppendShapeKey(const ArrayShape& shape, std::string& key) {
  key += static_cast<char>(shape.dimensions);
  for (int i = 0; i + 1 < shape.dimensions; ++i) AppendBigEndian(shape.lengths[i], key);
  for (int i = 0; i < shape.dimensions; ++i) AppendBigEndian(shape.lowers[i] ^ INT32_MIN, key);
}

}  // namespace

struct Value::ShapedArray {
  std::vector<Value> items;
  std::string shape;
  static auto Fields(auto& self) { return std::tie(self.items, self.shape); }
};

Value::Value(std::vector<Value> items, std::string shape) {
  if (shape.empty()) {
    held_ = std::move(items);
  } else {
    held_ = std::make_shared<const ShapedArray>(ShapedArray{std::move(items), std::move(shape)});
  }
}

const std::vector<Value>& Value::items() const {
  const auto* shaped = std::get_if<std::shared_ptr<const ShapedArray>>(&held_);
  return shaped != nullptr ? (*shaped)->items : std::get<std::vector<Value>>(held_);
}

std::string_view Value::shape() const {
  const auto* shaped = std::get_if<std::shared_ptr<const ShapedArray>>(&held_);
  return shaped != nullptr ? (*shaped)->shape : std::string_view();
}

bool Value::IdenticalTo(const Value& other) const {
  if (held_.index() != other.held_.index()) return false;
  if (std::holds_alternative<int64_t>(held_)) return integer() == other.integer();
  if (std::holds_alternative<std::string>(held_)) return string() == other.string();
  ByteWriter mine, theirs;
  Serialize(mine);
  other.Serialize(theirs);
  return mine.bytes() == theirs.bytes();
}

void Value::Serialize(ByteWriter& writer) const { writer.Write(held_); }

Value Value::Deserialize(ByteReader& reader) {
  Value value;
  reader.ReadInto(value.held_);
  return value;
}

int CompareValues(const Type& type, const Value& a, const Value& b) {
  if (a.is_null() || b.is_null()) return a.is_null() - b.is_null();
  switch (type.representation()) {
    case Representation::kInteger:
      return Compare(ComparedInteger(type, a), ComparedInteger(type, b));
    case Representation::kFloat:
      return Compare(FloatRank(a.real()), FloatRank(b.real()));
    case Representation::kNumeric:
      return Compare(a.numeric(), b.numeric());
    case Representation::kString:
      if (type.id == TypeId::kJsonb) return CompareJsonb(Jsonb(a.string()), Jsonb(b.string()));
      if (IsCollated(type))
        return type.collation->Compare(ComparedBytes(type, a), ComparedBytes(type, b));
      return ComparedBytes(type, a).compare(ComparedBytes(type, b));
    case Representation::kInterval:
      return Compare(a.interval().Span(), b.interval().Span());
    case Representation::kArray:
    case Representation::kRecord:
      break;
  }
  for (size_t i = 0; i < std::min(a.items().size(), b.items().size()); ++i) {
    const int order = CompareValues(ItemType(type, i), a.items()[i], b.items()[i]);
    if (order != 0) return order;
  }
  if (a.items().size() == b.items().size() && a.shape() != b.shape()) {
    return Compare(ShapeOf(a), ShapeOf(b));
  }
  return Compare(a.items().size(), b.items().size());
}

void AppendSortKey(const Type& type, const Value& value, std::string& key) {
  // 0 is kept for the end of an array.
  key += value.is_null() ? '\2' : '\1';
  if (value.is_null()) return;
  switch (type.representation()) {
    case Representation::kInteger:
      return AppendIntegerKey(ComparedInteger(type, value), key);
    case Representation::kFloat:
      return AppendIntegerKey(FloatRank(value.real()), key);
    case Representation::kNumeric:
      return AppendNumericKey(value.numeric(), key);
    case Representation::kString:
      if (type.id == TypeId::kJsonb) return AppendJsonbKey(Jsonb(value.string()), key);
      if (IsCollated(type))
        return AppendStringKey(type.collation->SortKey(ComparedBytes(type, value)), key);
      return AppendStringKey(ComparedBytes(type, value), key);
    case Representation::kInterval:
      AppendIntegerKey(static_cast<int64_t>(value.interval().Span() >> 64), key);
      return AppendBigEndian(static_cast<uint64_t>(value.interval().Span()), key);
    case Representation::kArray:
    case Representation::kRecord:
      break;
  }
  for (size_t i = 0; i < value.items().size(); ++i) {
    AppendSortKey(ItemType(type, i), value.items()[i], key);
  }
  key += '\0';
  if (type.id == TypeId::kArray) AppendShapeKey(ShapeOf(value), key);
}

}  // namespace threescore
