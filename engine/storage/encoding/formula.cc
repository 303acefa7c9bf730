#include "engine/storage/encoding/formula.h"

#include <algorithm>
#include <array>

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
  if (operation == Operation::kMultiply) return left * right;
  return operation == Operation::kAdd ? left + right : left - right;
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
        out[i] = nulls[i] != 0 ? for_null : value;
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
  Vector result = AsWords<Word>(column, 0);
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
  RequireWellFormed(operation <= Operation::kMultiply && IsOperand(residuals) && IsOperand(lefts) &&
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
  return type == TypeId::kNumeric || type == TypeId::kInt4 || type == TypeId::kInt8;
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
    if (is_number && IsOperand(columns[i])) probes[i] = ProbeOf(columns[i]);
  }
  std::vector<Saving> savings;
  for (size_t column = 0; column < columns.size(); ++column) {
    if (!MayHaveFormula(types[column].id) || !probes[column] || !Varies(*probes[column])) continue;
    for (const Formula& formula : LikelyFormulas(probes, column)) {
      const double saved = saved_bits(column, formula);
      if (saved >= least_bits) savings.push_back({saved, column, formula});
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
