// Functions of any type: greatest, least, num_nulls, ROW(...), and the one that fails a row.
#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "engine/base/serial.h"
#include "engine/functions/rowwise.h"
#include "engine/vector/masks.h"
#include "engine/vector/row_text.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

// The greater of the two in each row, or the lesser for sign -1, skipping NULLs. NaN is the
// greatest float. Requires floats, or 64-bit integers at one scale.
template <typename T>
Vector Pick(const Vector& a, const Vector& b, int sign) {
  const size_t rows = a.size;
  const Vector x = Expand(a), y = Expand(b);
  const Mask x_nulls = x.nulls ? x.nulls : FilledMask(rows, false);
  const Mask y_nulls = y.nulls ? y.nulls : FilledMask(rows, false);
  Vector result = Vector::Allocate(LayoutOf<T>(), rows);
  ForEachRow(rows, [sign, xs = x.values<T>(), ys = y.values<T>(), no_x = x_nulls.get(),
                    no_y = y_nulls.get(), out = result.mutable_values<T>()](size_t i) {
    const T u = xs[i], v = ys[i], low = sign > 0 ? u : v, high = sign > 0 ? v : u;
    const bool y_wins = no_x[i] | (!no_y[i] & !(high <= low) & !std::isnan(low));
    out[i] = y_wins ? v : u;
  });
  if (x.nulls && y.nulls) result.nulls = AndMasks(x.nulls.get(), y.nulls.get(), rows);
  result.scale = a.scale;
  return result;
}

// The same for any type, by choosing among the rows of both.
Vector PickRows(const Type& type, const Vector& a, const Vector& b, int sign) {
  const size_t rows = a.size;
  const Vector both = Concatenate(type, std::array{a, b});
  const auto chosen = AllocateArray<uint32_t>(rows);
  const auto choose = [&](const auto& compare) {
    const uint8_t* const nulls = both.nulls.get();
    for (size_t x = 0, y = rows; x < rows; ++x, ++y) {
      const bool any_null = nulls != nullptr && (nulls[x] | nulls[y]) != 0;
      chosen.get()[x] = (any_null ? nulls[x] != 0 : sign * compare(y, x) > 0) ? y : x;
    }
  };
  if (type.id == TypeId::kNumeric && !IsEncoded(both)) {
    VisitWide(both.layout, [&]<typename T>(T) {
      choose([in = both.values<T>()](size_t i, size_t j) {
        return (in[i] > in[j]) - (in[i] < in[j]);
      });
    });
  } else if (IsText(type.id) && type.id != TypeId::kBpchar && OrdersAsHeld(type)) {
    choose([&](size_t i, size_t j) {
      return std::clamp(StringAt(both, i).compare(StringAt(both, j)), -1, 1);
    });
  } else {
    choose([&](size_t i, size_t j) {
      return CompareValues(type, both.ValueAt(type, i), both.ValueAt(type, j));
    });
  }
  return Take(both, Selection(chosen, rows));
}

// Of equal values, such as 1.0 and 1.00, the first wins.
template <int Sign>
Vector Extreme(const Call& call) {
  const auto fold = [](std::span<const Vector> all, const auto& pick) {
    return std::accumulate(all.begin() + 1, all.end(), all[0], pick);
  };
  if (IsFloat(call.result_type.id)) {
    return fold(call.arguments,
                [](const Vector& a, const Vector& b) { return Pick<double>(a, b, Sign); });
  }
  const Vector& first = call.arguments[0];
  if (OrdersAsHeld(call.result_type) &&
      std::ranges::all_of(call.arguments, [&](const Vector& argument) {
        return HasBounds(argument) && argument.scale == first.scale && !argument.display_scales;
      })) {
    return fold(call.arguments, [](const Vector& a, const Vector& b) {
      return Narrow(Pick<int64_t>(rowwise::Widen(a), rowwise::Widen(b), Sign));
    });
  }
  return fold(call.arguments, [&](const Vector& a, const Vector& b) {
    return PickRows(call.result_type, a, b, Sign);
  });
}

template <bool OfNulls>
Vector CountArguments(const Call& call) {
  Vector counts = Vector::Allocate(Layout::kInt32, call.rows);
  int32_t* const out = counts.mutable_values<int32_t>();
  std::fill_n(out, call.rows, OfNulls ? 0 : call.arguments.size());
  for (const Vector& argument : call.arguments) {
    if (argument.nulls == nullptr) continue;
    const Mask nulls =
        argument.constant ? FilledMask(call.rows, argument.IsNull(0)) : argument.nulls;
    ForEachRow(call.rows,
               [out, in = nulls.get()](size_t i) { out[i] += OfNulls ? in[i] : -in[i]; });
  }
  counts.bounds = {0, std::ssize(call.arguments)};
  return counts;
}

Vector MakeRecord(const Call& call) {
  auto fields = std::make_shared<std::vector<Vector>>();
  for (const Vector& argument : call.arguments) fields->push_back(Expand(argument));
  return {.layout = Layout::kRecord, .size = call.rows, .children = std::move(fields)};
}

// Takes a SQLSTATE, a message, a serialised ErrorSubject, and perhaps the fields of the row.
Vector RaiseForRow(const Call& call) {
  constexpr size_t kFirstField = 3;
  SqlError error(static_cast<SqlState>(call.arguments[0].ValueAt(TypeId::kInt8, 0).integer()), "{}",
                 call.arguments[1].ValueAt(TypeId::kText, 0).string());
  error.About(
      ByteReader(call.arguments[2].ValueAt(TypeId::kBytea, 0).string()).Read<ErrorSubject>());
  if (call.arguments.size() == kFirstField) throw std::move(error);
  throw error.Detail("Failing row contains ({}).",
                     DescribeRow(call.argument_types.subspan(kFirstField),
                                 call.arguments.subspan(kFirstField), 0));
}

}  // namespace

void RegisterGenericFunctions(FunctionRegistry& registry) {
  using enum TypeId;
  constexpr int kSyntax = kVariadic | kSeesNulls | kNeverFails | kInternal;
  AddScalars(registry,
             {{"greatest", {kAnyElement}, kAnyElement, Extreme<1>, kSyntax},
              {"least", {kAnyElement}, kAnyElement, Extreme<-1>, kSyntax},
              {"num_nulls", {kAny}, kInt4, CountArguments<true>, kSyntax & ~kInternal},
              {"num_nonnulls", {kAny}, kInt4, CountArguments<false>, kSyntax & ~kInternal},
              {"row", {kAny}, kRecord, MakeRecord, kSyntax},
              {"raise_for_row",
               {kInt8, kAny},
               kBool,
               RaiseForRow,
               kVariadic | kSeesNulls | kInternal | kVolatile}});
}

}  // namespace threescore
