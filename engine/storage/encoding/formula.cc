#include "engine/storage/encoding/formula.h"

#include <algorithm>
#include <array>
#include <bit>

#include "engine/storage/encoding/checks.h"
#include "engine/vector/access.h"
#include "engine/vector/small_conversions.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

using Operation = Formula::Operation;

constexpr size_t kProbedRows = 32, kMostMisses = 8;
// Columns that belong together mostly stand near each other. It keeps a wide table's search linear.
constexpr size_t kFarthestOperand = 20;
// Each costs the encoding of a block.
constexpr size_t kMostTrials = 3;

using Probe = std::array<uint64_t, kProbedRows>;

struct Saving {
  double saved_bits;
  size_t column;
  Formula formula;
};

template <typename Word>
Word Calculate(Operation operation, Word left, Word right) {
  if (operation == Operation::kCopy) return left;
  if (operation == Operation::kMultiply) return left * right;
  return operation == Operation::kAdd ? left + right : left - right;
}

bool IsMoment(TypeId type) {
  return type == TypeId::kDate || type == TypeId::kTimestamp || type == TypeId::kTimestampTz;
}

bool IsOperand(const Vector& column) {
  return HasBounds(column) && !column.constant && column.dictionary == nullptr;
}

template <typename Word>
Vector AsWords(const Vector& column, Word for_null) {
  Vector words = Vector::Allocate(LayoutOf<Word>(), column.size);
  auto* out = words.mutable_values<Word>();
  VisitInteger(column.layout, [&]<typename T>(T) {
    const T* in = column.values<T>();
    if (const uint8_t* nulls = column.nulls.get()) {
      ForEachRow(column.size, [=](size_t i) {
        const auto value = static_cast<Word>(int64_t{in[i]});
        out[i] = value ^ ((value ^ for_null) & -Word{nulls[i]});  // A choice would mask the load.
      });
    } else {
      ForEachRow(column.size, [=](size_t i) { out[i] = static_cast<Word>(int64_t{in[i]}); });
    }
  });
  return words;
}

// Each of `column`, with the formula's value added or taken away. A NULL's slot repeats a value, so
// that it widens no bounds.
template <typename Word, Operation kHow>
Vector Shifted(const Vector& column, Operation operation, const Vector& lefts,
               const Vector& rights) {
  const Vector a = AsWords<Word>(lefts, 0), b = AsWords<Word>(rights, 0);
  Vector slots = column;
  slots.nulls = nullptr;
  Vector result = AsWords<Word>(slots, 0);
  auto* out = result.mutable_values<Word>();
  ForEachRow(result.size, [=, x = a.values<Word>(), y = b.values<Word>()](size_t i) {
    out[i] = Calculate(kHow, out[i], Calculate(operation, x[i], y[i]));
  });
  result.nulls = column.nulls;
  if (const uint8_t* nulls = column.nulls.get()) {
    const size_t first = std::find(nulls, nulls + column.size, 0) - nulls;
    result.data = AsWords<Word>(result, first < column.size ? out[first] : 0).data;
  }
  result.scale = column.scale;
  result.display_scales = column.display_scales;
  return result;
}

Probe ProbeOf(const Vector& column) {
  Probe probe{};
  for (size_t i = 0; i < kProbedRows; ++i) {
    const size_t row = i * column.size / kProbedRows;
    if (!column.IsNull(row)) probe[i] = IntegerAt(column, row);
  }
  return probe;
}

// A column that often repeats a value is small anyway, and would match many formulas by chance.
bool Varies(Probe probe) {
  std::ranges::sort(probe);
  return std::unique(probe.begin(), probe.end()) - probe.begin() > std::ssize(probe) / 2;
}

bool MostlyGives(Operation operation, const Probe& left, const Probe& right, const Probe& values) {
  size_t misses = 0;
  for (size_t i = 0; i < kProbedRows && misses <= kMostMisses; ++i)
    misses += Calculate(operation, left[i], right[i]) != values[i];
  return misses <= kMostMisses;
}

std::vector<Formula> LikelyFormulas(std::span<const std::optional<Probe>> probes, size_t column) {
  std::vector<size_t> near;
  for (size_t i = column - std::min(column, kFarthestOperand);
       i < std::min(probes.size(), column + kFarthestOperand + 1); ++i) {
    if (i != column && probes[i]) near.push_back(i);
  }
  std::vector<Formula> found;
  for (const Operation operation : {Operation::kMultiply, Operation::kAdd, Operation::kSubtract}) {
    for (const size_t left : near) {
      for (const size_t right : near) {
        if (operation != Operation::kSubtract && right > left) break;
        if (!MostlyGives(operation, *probes[left], *probes[right], *probes[column])) continue;
        found.push_back({operation, left, right});
        if (found.size() == kMostTrials) return found;
      }
    }
  }
  return found;
}

// The bits that `values` less `base` take, in the rows where neither is NULL.
int SpreadBits(const Probe& values, const Probe& base, const Probe& other) {
  int64_t least = INT64_MAX, most = INT64_MIN;
  for (size_t i = 0; i < kProbedRows; ++i) {
    if (values[i] == 0 || other[i] == 0) continue;
    const auto difference = static_cast<int64_t>(values[i] - base[i]);
    least = std::min(least, difference);
    most = std::max(most, difference);
  }
  return least > most ? 0 : std::bit_width(static_cast<uint64_t>(most) - least);
}

// The earlier column of its type that a moment stays nearest to, if that may save `least_bits`.
std::optional<Formula> NearestMoment(std::span<const Type> types,
                                     std::span<const std::optional<Probe>> probes, size_t column,
                                     double least_bits) {
  std::optional<Formula> nearest;
  const Probe& values = *probes[column];
  for (size_t i = column - std::min(column, kFarthestOperand); i < column; ++i) {
    if (!probes[i] || types[i].id != types[column].id) continue;
    const int saved =
        SpreadBits(values, {}, *probes[i]) - SpreadBits(values, *probes[i], *probes[i]);
    if (saved < least_bits) continue;
    least_bits = saved;
    nearest = {Operation::kCopy, i, i};
  }
  return nearest;
}

bool IsFounded(const Formulas& formulas, size_t column, size_t depth) {
  if (column >= formulas.size()) return false;
  const std::optional<Formula>& formula = formulas[column];
  return !formula || (depth > 0 && IsFounded(formulas, formula->left, depth - 1) &&
                      IsFounded(formulas, formula->right, depth - 1));
}

}  // namespace

Vector Formula::Residuals(const Vector& values, const Vector& lefts, const Vector& rights) const {
  return Shifted<uint64_t, Operation::kSubtract>(values, operation, lefts, rights);
}

Vector Formula::ValuesOf(const Vector& residuals, const Vector& lefts, const Vector& rights) const {
  RequireWellFormed(operation <= Operation::kCopy && IsOperand(residuals) && IsOperand(lefts) &&
                    IsOperand(rights));
  const Operation growth = operation == Operation::kMultiply ? operation : Operation::kAdd;
  const bool fits_32_bits = Magnitude(residuals.bounds) + Calculate(growth, Magnitude(lefts.bounds),
                                                                    Magnitude(rights.bounds)) <=
                            INT32_MAX;
  const auto add =
      fits_32_bits ? Shifted<uint32_t, Operation::kAdd> : Shifted<uint64_t, Operation::kAdd>;
  return Narrow(add(residuals, operation, lefts, rights));
}

bool MayHaveFormula(TypeId type) {
  return type == TypeId::kNumeric || type == TypeId::kInt4 || type == TypeId::kInt8 ||
         IsMoment(type);
}

Type ResidualType(const Type& type) { return type.id == TypeId::kNumeric ? type : TypeId::kInt8; }

bool AreWellFounded(const Formulas& formulas) {
  for (size_t column = 0; column < formulas.size(); ++column) {
    if (!IsFounded(formulas, column, kMaxFormulaDepth)) return false;
  }
  return true;
}

Formulas ChooseFormulas(std::span<const Type> types, std::span<const Vector> columns,
                        double least_bits,
                        const std::function<double(size_t, const Formula&)>& saved_bits) {
  std::vector<std::optional<Probe>> probes(columns.size());
  for (size_t i = 0; i < columns.size(); ++i) {
    const bool is_number = IsInteger(types[i].id) || types[i].id == TypeId::kNumeric;
    if ((is_number || IsMoment(types[i].id)) && IsOperand(columns[i]))
      probes[i] = ProbeOf(columns[i]);
  }
  std::vector<Saving> savings;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!MayHaveFormula(types[column].id) || !probes[column] || !Varies(*probes[column])) continue;
    const auto weigh = [&](const Formula& formula, double least) {
      const double saved = saved_bits(column, formula);
      if (saved >= least) savings.push_back({saved, column, formula});
    };
    if (!IsMoment(types[column].id)) {
      for (const Formula& formula : LikelyFormulas(probes, column)) weigh(formula, least_bits);
    } else if (const auto formula = NearestMoment(types, probes, column, least_bits / 2)) {
      weigh(*formula, least_bits / 2);
    }
  }
  // A sum is also two differences, of which any one will do. So the products come first.
  std::ranges::sort(savings, std::greater(), [](const Saving& saving) {
    return std::pair(saving.formula.operation == Operation::kMultiply, saving.saved_bits);
  });
  Formulas chosen(columns.size());
  for (const Saving& saving : savings) {
    if (chosen[saving.column]) continue;
    chosen[saving.column] = saving.formula;
    if (!AreWellFounded(chosen)) chosen[saving.column].reset();
  }
  return chosen;
}

}  // namespace threescore
