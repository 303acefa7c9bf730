// The loops wrap around at the result's width. That is exact, since the true result fits in it.
#include "engine/functions/narrow_arithmetic.h"

#include <algorithm>

#include "engine/vector/access.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

struct WideRange {
  Int128 min, max;
};

WideRange Times(IntRange a, IntRange b) {
  const auto [min, max] = std::minmax(
      {Int128{a.min} * b.min, Int128{a.min} * b.max, Int128{a.max} * b.min, Int128{a.max} * b.max});
  return {min, max};
}

// The result's vector, if `combine` of the inputs' bounds is allowed. Stated bounds may be loose,
// so the exact ones get a second try.
template <typename Combine>
std::optional<Vector> AllocateResult(const Vector& a, const Vector& b, IntRange allowed,
                                     const Combine& combine) {
  const auto fits = [&](WideRange range) {
    return range.min >= allowed.min && range.max <= allowed.max;
  };
  if (!HasBounds(a) || !HasBounds(b)) return std::nullopt;
  WideRange range = combine(a.bounds, b.bounds);
  if (!fits(range)) range = combine(ExactBounds(a), ExactBounds(b));
  if (!fits(range)) return std::nullopt;
  const IntRange bounds{static_cast<int64_t>(range.min), static_cast<int64_t>(range.max)};
  Vector result = Vector::Allocate(NarrowestLayout(bounds), a.size);
  result.bounds = bounds;
  return result;
}

// The unsigned type in which arithmetic on T wraps around.
template <typename T>
using Wrapping = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;

// Calls visit(values) with an array that is no wider than Out, cutting the integers if need be.
template <typename Out, typename Visit>
void VisitInput(const Vector& input, const Visit& visit) {
  VisitInteger(input.layout, [&]<typename T>(T) {
    if constexpr (sizeof(T) <= sizeof(Out)) {
      visit(input.values<T>());
    } else {
      visit(ConvertWidth(input, LayoutOf<Out>()).template values<Out>());
    }
  });
}

// result = input * factor + offset
void Affine(const Vector& input, uint64_t factor, uint64_t offset, Vector& result) {
  if (input.constant) return Affine(Expand(input), factor, offset, result);
  VisitInteger(result.layout, [&]<typename Out>(Out) {
    using W = Wrapping<Out>;
    VisitInput<Out>(input, [&](const auto* in) {
      ForEachRow(result.size, [in, out = result.mutable_values<Out>(), m = W(factor),
                               c = W(offset)](size_t i) { out[i] = W(in[i]) * m + c; });
    });
  });
}

// result = operation(wider, narrower), neither being constant.
template <typename Operation>
void Binary(const Vector& wider, const Vector& narrower, Vector& result, Operation operation) {
  VisitInteger(result.layout, [&]<typename Out>(Out) {
    using W = Wrapping<Out>;
    VisitInput<Out>(wider, [&]<typename A>(const A* a) {
      VisitInput<A>(narrower, [&](const auto* b) {
        ForEachRow(result.size, [a, b, operation, out = result.mutable_values<Out>()](size_t i) {
          out[i] = operation(W(a[i]), W(b[i]));
        });
      });
    });
  });
}

// The order in which the loops want their inputs.
bool ComesFirst(const Vector& a, const Vector& b) {
  return b.constant || (!a.constant && a.layout >= b.layout);
}

}  // namespace

std::optional<Vector> NarrowSum(const Vector& a, int64_t a_factor, const Vector& b,
                                int64_t b_factor, IntRange allowed) {
  if (!ComesFirst(a, b)) return NarrowSum(b, b_factor, a, a_factor, allowed);
  std::optional<Vector> result = AllocateResult(a, b, allowed, [&](IntRange x, IntRange y) {
    const WideRange left = Times(x, {a_factor, a_factor}), right = Times(y, {b_factor, b_factor});
    return WideRange{left.min + right.min, left.max + right.max};
  });
  if (!result) return result;
  if (b.constant) {
    Affine(a, a_factor, static_cast<uint64_t>(IntegerAt(b, 0)) * b_factor, *result);
  } else {
    Binary(a, b, *result, [=]<typename W>(W x, W y) { return x * W(a_factor) + y * W(b_factor); });
  }
  return result;
}

std::optional<Vector> NarrowProduct(const Vector& a, const Vector& b, IntRange allowed) {
  if (!ComesFirst(a, b)) return NarrowProduct(b, a, allowed);
  std::optional<Vector> result = AllocateResult(a, b, allowed, Times);
  if (!result) return result;
  if (b.constant) {
    Affine(a, IntegerAt(b, 0), 0, *result);
  } else {
    Binary(a, b, *result, std::multiplies());
  }
  return result;
}

}  // namespace threescore
