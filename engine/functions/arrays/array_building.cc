// Functions that make arrays of values or of other arrays.
#include <algorithm>

#include "engine/functions/arrays/array_support.h"
#include "engine/functions/rowwise.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

Vector MakeArray(const Call& call) {
  ArrayBuilder builder(call.rows);
  std::vector<ArrayBuilder::Source> sources;
  sources.reserve(call.arguments.size());
  for (const Vector& argument : call.arguments) sources.push_back(builder.AddSource(argument));
  for (size_t row = 0; row < call.rows; ++row) {
    for (const ArrayBuilder::Source source : sources) builder.Add(source[row]);
    builder.EndRow();
  }
  return builder.Finish(call.result_type.element());
}

// ARRAY[a, b] of arrays, which has one more dimension than they have. NULL counts as empty.
Vector StackArrays(const Call& call) {
  ArrayBuilder builder(call.rows);
  std::vector<SourceArrays> parts;
  parts.reserve(call.arguments.size());
  for (const Vector& argument : call.arguments) parts.emplace_back(argument, builder);
  for (size_t row = 0; row < call.rows; ++row) {
    const ArrayShape inner = parts[0].shape(row);
    for (const SourceArrays& part : parts) {
      if (part.shape(row) != inner) {
        throw SqlError(
            SqlState::kArraySubscriptError,
            "multidimensional arrays must have array expressions with matching dimensions");
      }
      part.AddAll(row);
    }
    builder.EndRow(inner.Stacked(std::ssize(parts)));
  }
  return builder.Finish(call.result_type.element());
}

// Along the first dimension. One may lack it, and is then a single slice of the other.
ArrayShape JoinedShape(const ArrayShape& a, const ArrayShape& b) {
  if (a.dimensions == 0 || b.dimensions == 0) return a.dimensions == 0 ? b : a;
  const auto incompatible = [] {
    return SqlError(SqlState::kArraySubscriptError, "cannot concatenate incompatible arrays");
  };
  if (std::abs(a.dimensions - b.dimensions) > 1) {
    throw incompatible().Detail(
        "Arrays of {} and {} dimensions are not compatible for concatenation.", a.dimensions,
        b.dimensions);
  }
  const bool same_depth = a.dimensions == b.dimensions;
  const ArrayShape& outer = a.dimensions >= b.dimensions ? a : b;
  const ArrayShape& other = a.dimensions >= b.dimensions ? b : a;
  if (outer.Inner() != (same_depth ? other.Inner() : other)) {
    throw incompatible().Detail(
        "Arrays with differing {}dimensions are not compatible for concatenation.",
        same_depth ? "element " : "");
  }
  return outer.Inner().Stacked(outer.lengths[0] + (same_depth ? other.lengths[0] : 1),
                               outer.lowers[0]);
}

// A NULL array counts as empty, beside another.
Vector ConcatenateArrays(const Call& call) {
  ArrayBuilder builder(call.rows);
  const SourceArrays a(call.arguments[0], builder), b(call.arguments[1], builder);
  for (size_t row = 0; row < call.rows; ++row) {
    a.AddAll(row);
    b.AddAll(row);
    if (a.IsNull(row) && b.IsNull(row)) {
      builder.EndNullRow();
    } else if (a.IsOrdinary(row) && b.IsOrdinary(row)) {
      builder.EndRow();
    } else {
      builder.EndRow(JoinedShape(a.shape(row), b.shape(row)));
    }
  }
  return builder.Finish(call.result_type.element());
}

// The lower bound stays, at either end.
template <bool kAtFront>
Vector AddElement(const Call& call) {
  ArrayBuilder builder(call.rows);
  const SourceArrays arrays(call.arguments[kAtFront ? 1 : 0], builder);
  const ArrayBuilder::Source elements = builder.AddSource(call.arguments[kAtFront ? 0 : 1]);
  for (size_t row = 0; row < call.rows; ++row) {
    if (kAtFront) builder.Add(elements[row]);
    arrays.AddAll(row);
    if (!kAtFront) builder.Add(elements[row]);
    if (arrays.IsOrdinary(row)) {
      builder.EndRow();
      continue;
    }
    const ArrayShape shape = arrays.shape(row);
    if (shape.dimensions > 1) {
      throw SqlError(SqlState::kDataException, "argument must be empty or one-dimensional array");
    }
    builder.EndRow(ArrayShape().Stacked(shape.lengths[0] + 1, shape.lowers[0]));
  }
  return builder.Finish(call.result_type.element());
}

std::vector<int64_t> ReadDimensionList(const Vector& arrays, size_t row) {
  if (arrays.IsNull(row)) {
    throw SqlError(SqlState::kNullValueNotAllowed,
                   "dimension array or low bound array cannot be null");
  }
  if (ShapeAt(arrays, row).dimensions > 1) {
    throw WrongSubscriptCount().Detail("Dimension array must be one dimensional.");
  }
  std::vector<int64_t> numbers;
  const ArrayEntry entry = EntryAt(arrays, row);
  for (size_t i = entry.offset; i < entry.offset + entry.length; ++i) {
    if (FlatElements(arrays).IsNull(i)) {
      throw SqlError(SqlState::kNullValueNotAllowed, "dimension values cannot be null");
    }
    numbers.push_back(IntegerAt(FlatElements(arrays), i));
  }
  CheckDimensionCount(numbers.size());
  return numbers;
}

Vector FillArrays(const Call& call) {
  ArrayBuilder builder(call.rows);
  const ArrayBuilder::Source values = builder.AddSource(call.arguments[0]);
  for (size_t row = 0; row < call.rows; ++row) {
    const std::vector<int64_t> lengths = ReadDimensionList(call.arguments[1], row);
    const std::vector<int64_t> lowers = call.arguments.size() > 2
                                            ? ReadDimensionList(call.arguments[2], row)
                                            : std::vector<int64_t>(lengths.size(), 1);
    if (lowers.size() != lengths.size()) {
      throw WrongSubscriptCount().Detail(
          "Low bound array has different size than dimensions array.");
    }
    ArrayShape shape;
    for (size_t i = 0; i < lengths.size(); ++i) shape.AddDimension(lengths[i], lowers[i]);
    builder.AddCopies(values[row], shape.ElementCount());
    builder.EndRow(shape);
  }
  return builder.Finish(call.result_type.element());
}

}  // namespace

void RegisterArrayBuilding(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr TypeId kItem = kAnyCompatible, kItems = kAnyCompatibleArray;
  constexpr int kSyntax = kSeesNulls | kVariadic | kInternal;
  AddScalars(registry, {
                           {"array", {kAnyElement}, kArray, MakeArray, kSyntax | kNeverFails},
                           {"array_of_arrays", {kArray}, kArray, StackArrays, kSyntax},
                           {"array_cat", {kItems, kItems}, kItems, ConcatenateArrays, kSeesNulls},
                           {"array_append", {kItems, kItem}, kItems, AddElement<false>, kSeesNulls},
                           {"array_prepend", {kItem, kItems}, kItems, AddElement<true>, kSeesNulls},
                           {"||", {kItems, kItems}, kItems, ConcatenateArrays, kSeesNulls},
                           {"||", {kItems, kItem}, kItems, AddElement<false>, kSeesNulls},
                           {"||", {kItem, kItems}, kItems, AddElement<true>, kSeesNulls},
                       });
  const Type integers = Type::ArrayOf(kInt4);
  AddScalar(registry, "array_fill", {kAnyElement, integers}, kArray, FillArrays, kSeesNulls);
  AddScalar(registry, "array_fill", {kAnyElement, integers, integers}, kArray, FillArrays,
            kSeesNulls);
}

}  // namespace threescore
