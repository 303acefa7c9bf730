#include "engine/expression/compare.h"

#include <algorithm>
#include <array>

#include "engine/types/collation.h"
#include "engine/types/utf8.h"
#include "engine/vector/access.h"
#include "engine/vector/booleans.h"
#include "engine/vector/compared_form.h"
#include "engine/vector/folded_strings.h"
#include "engine/vector/numerics.h"
#include "engine/vector/sort_keys.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// Past every 64-bit integer, and far from overflowing 128 bits.
constexpr Int128 kUnbounded = Int128{1} << 64;

// Every operator is = or <, perhaps with its arguments swapped, perhaps negated.
struct Reduction {
  bool equality, swap, negate;
};

Reduction Reduce(CompareOp op) {
  static constexpr std::array<Reduction, 6> kByOperator = {{{true, false, false},
                                                            {true, false, true},
                                                            {false, false, false},
                                                            {false, true, true},
                                                            {false, true, false},
                                                            {false, false, true}}};
  return kByOperator[static_cast<size_t>(op)];
}

struct WideRange {
  Int128 min = -kUnbounded, max = kUnbounded;
};

// The 64-bit integers, at `scale`, that meet the limit. kNotEqual gives those that do not.
WideRange RangeOf(CompareOp op, const Vector& constant, int scale) {
  Int128 floor = WideAt(constant, 0);
  bool whole = true;
  if (constant.scale > scale) {
    const Int128 divisor = PowerOfTen(constant.scale - scale);
    const Int128 remainder = floor % divisor;
    floor = floor / divisor - (remainder < 0 ? 1 : 0);
    whole = remainder == 0;
  }
  floor = std::clamp(floor, -kUnbounded, kUnbounded);
  for (int i = constant.scale; i < scale; ++i) {
    floor = std::clamp(floor * 10, -kUnbounded, kUnbounded);
  }
  const Int128 ceiling = whole ? floor : floor + 1;
  if (op == CompareOp::kLess) return {.max = ceiling - 1};
  if (op == CompareOp::kLessOrEqual) return {.max = floor};
  if (op == CompareOp::kGreater) return {.min = floor + 1};
  if (op == CompareOp::kGreaterOrEqual) return {.min = ceiling};
  return {ceiling, floor};
}

bool IsFastConstant(const Vector& vector) {
  return vector.constant && vector.layout <= Layout::kInt128 && !vector.IsNull(0);
}

template <typename Test>
Vector TestRows(size_t rows, const Test& test) {
  Mask truths = AllocateArray<uint8_t>(rows);
  uint8_t* out = truths.get();
  for (size_t i = 0; i < rows; ++i) out[i] = test(i);
  return BoolsFromMask(std::move(truths), rows);
}

Vector CompareIntegers(Reduction how, const Vector& left, const Vector& right) {
  const Layout layout = std::max(left.layout, right.layout);
  const Vector a = Expand(ConvertWidth(left, layout)), b = Expand(ConvertWidth(right, layout));
  Mask truths = AllocateArray<uint8_t>(a.size);
  VisitWide(layout, [&]<typename T>(T) {
    const T *x = a.values<T>(), *y = b.values<T>();
    uint8_t* out = truths.get();
    const bool negate = how.negate;
    if (how.equality) {
      ForEachRow(a.size, [=](size_t i) { out[i] = (x[i] == y[i]) != negate; });
    } else {
      ForEachRow(a.size, [=](size_t i) { out[i] = (x[i] < y[i]) != negate; });
    }
  });
  return BoolsFromMask(std::move(truths), a.size);
}

template <bool kPadded>
Vector CompareStrings(Reduction how, const Vector& left, const Vector& right) {
  const auto reader = [](const Vector& strings) {
    return [values = strings.values<std::string_view>(),
            step = strings.constant ? size_t{0} : size_t{1}](size_t i) {
      return kPadded ? WithoutPadding(values[i * step]) : values[i * step];
    };
  };
  const Vector a = left.dictionary != nullptr ? Flatten(left) : left;
  const Vector b = right.dictionary != nullptr ? Flatten(right) : right;
  const auto x = reader(a), y = reader(b);
  if (!how.equality) return TestRows(a.size, [=](size_t i) { return (x(i) < y(i)) != how.negate; });
  return TestRows(a.size, [=](size_t i) { return (x(i) == y(i)) != how.negate; });
}

Vector CompareAsValues(Reduction how, const Type& type, const Vector& left, const Vector& right) {
  if (type.children != nullptr || type.id == TypeId::kJsonb || (how.equality && FoldingOf(type))) {
    const auto keys = how.equality ? EqualityKeys : SortKeys;
    return CompareStrings<false>(how, keys(type, left), keys(type, right));
  }
  const auto text = [&](const Vector& strings, size_t i) {
    return type.id == TypeId::kBpchar ? WithoutPadding(StringAt(strings, i)) : StringAt(strings, i);
  };
  const bool collated = type.collation != nullptr && !type.collation->is_bytewise();
  return TestRows(left.size, [&](size_t i) {
    const int order = collated ? type.collation->Compare(text(left, i), text(right, i))
                               : CompareValues(type, left.ValueAt(type, i), right.ValueAt(type, i));
    return (how.equality ? order == 0 : order < 0) != how.negate;
  });
}

// Ignores NULLs. If just one side is constant, it is the right one.
Vector CompareSlots(CompareOp op, const Type& type, const Vector& left, const Vector& right) {
  if (left.layout == Layout::kFloat || left.layout == Layout::kInterval) {
    return CompareSlots(op, TypeId::kInt8, AsOrderedIntegers(left), AsOrderedIntegers(right));
  }
  if (op <= CompareOp::kNotEqual ? !EqualsAsHeld(type) : !OrdersAsHeld(type)) {
    if (type.id == TypeId::kEnum) {
      return CompareSlots(op, ComparedType(type), ComparedForm(type, left),
                          ComparedForm(type, right));
    }
    const Reduction how = Reduce(op);
    return CompareAsValues(how, type, how.swap ? right : left, how.swap ? left : right);
  }
  const Representation representation = type.representation();
  if (representation != Representation::kString && HasBounds(left) && IsFastConstant(right)) {
    const WideRange range = RangeOf(op, right, left.scale);
    return InRange(left, range.min, range.max, op == CompareOp::kNotEqual);
  }
  const Reduction how = Reduce(op);
  const Vector& a = how.swap ? right : left;
  const Vector& b = how.swap ? left : right;
  if (representation == Representation::kInteger) return CompareIntegers(how, a, b);
  if (representation == Representation::kString) {
    return type.id == TypeId::kBpchar ? CompareStrings<true>(how, a, b)
                                      : CompareStrings<false>(how, a, b);
  }
  if (representation == Representation::kNumeric) {
    std::array sides = {a, b};
    AlignNumerics(sides);
    if (!IsEncoded(sides[0])) return CompareIntegers(how, sides[0], sides[1]);
  }
  return CompareAsValues(how, type, a, b);
}

Vector NotDistinct(const Type& type, const Vector& left, const Vector& right) {
  const size_t rows = left.size;
  Mask same = RowsThatAre(true, Compare(CompareOp::kEqual, type, left, right));
  const Mask left_nulls = NullRows(left), right_nulls = NullRows(right);
  if (left_nulls != nullptr && right_nulls != nullptr) {
    same = OrMasks(same, AndMasks(left_nulls.get(), right_nulls.get(), rows), rows);
  }
  return same != nullptr ? BoolsFromMask(std::move(same), rows) : ConstantBool(false, rows);
}

}  // namespace

Vector InRange(const Vector& integers, Int128 min, Int128 max, bool negate) {
  const size_t rows = integers.size;
  const IntRange bounds = integers.constant
                              ? IntRange{IntegerAt(integers, 0), IntegerAt(integers, 0)}
                              : integers.bounds;
  min = std::max<Int128>(min, bounds.min);
  max = std::min<Int128>(max, bounds.max);
  if (min > max) return ConstantBool(negate, rows);
  if (min == bounds.min && max == bounds.max) return ConstantBool(!negate, rows);
  // Wrapping around makes one comparison of two, and the values outside a range a range too.
  const Int128 first = negate ? max + 1 : min, last = negate ? min - 1 : max;
  Mask truths = AllocateArray<uint8_t>(rows);
  VisitInteger(integers.layout, [&]<typename T>(T) {
    using U = std::make_unsigned_t<T>;
    ForEachRow(rows, [in = integers.values<U>(), out = truths.get(), start = static_cast<U>(first),
                      span = static_cast<U>(last - first)](size_t i) {
      out[i] = static_cast<U>(in[i] - start) <= span;
    });
  });
  return BoolsFromMask(std::move(truths), rows);
}

Vector Compare(CompareOp op, const Type& type, const Vector& left, const Vector& right) {
  if (op == CompareOp::kNotDistinct) return NotDistinct(type, left, right);
  if (left.constant && !right.constant) return Compare(Commute(op), type, right, left);
  if (right.constant && right.IsNull(0)) return Vector::Constant(TypeId::kBool, {}, left.size);
  return WithNulls(CompareSlots(op, type, left, right),
                   OrMasks(NullRows(left), NullRows(right), left.size));
}

Vector Between(const Type& type, const Vector& vector, const RangeEnd& first,
               const RangeEnd& second) {
  if (HasBounds(vector) && vector.dictionary == nullptr && OrdersAsHeld(type) &&
      IsFastConstant(first.constant) && IsFastConstant(second.constant)) {
    const WideRange a = RangeOf(first.op, first.constant, vector.scale);
    const WideRange b = RangeOf(second.op, second.constant, vector.scale);
    return WithNulls(InRange(vector, std::max(a.min, b.min), std::min(a.max, b.max)),
                     NullRows(vector));
  }
  const Vector a = Expand(Compare(first.op, type, vector, first.constant));
  const Vector b = Expand(Compare(second.op, type, vector, second.constant));
  const size_t rows = vector.size;
  return WithNulls(BoolsFromMask(AndMasks(a.values<uint8_t>(), b.values<uint8_t>(), rows), rows),
                   NullRows(vector));
}

}  // namespace threescore
