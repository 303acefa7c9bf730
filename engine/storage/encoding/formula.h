// Stores a column by two others of its file that mostly add or multiply up to it, as a price and a
// quantity do to a total. Or by one that it stays near, as a delivery does to its order. Its blocks
// hold the residuals: each value less the formula's.
//
// The formula works on the stored integers, whatever their scales. It wraps at 64 bits, and takes
// NULL for 0. A block of residuals has the column's NULLs and scales, and is a vector of numeric if
// the column is one, and otherwise of bigint.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "engine/vector/vector.h"

namespace threescore {

// How many formulas may lie between a column and those that are stored as they are.
inline constexpr size_t kMaxFormulaDepth = 3;

struct Formula {
  // With kCopy, both operands are one column.
  enum class Operation : uint8_t { kAdd, kSubtract, kMultiply, kCopy };

  static auto Fields(auto& self) { return std::tie(self.operation, self.left, self.right); }

  Vector Residuals(const Vector& values, const Vector& lefts, const Vector& rights) const;
  // Gives narrow integers with exact bounds. Throws XX001.
  Vector ValuesOf(const Vector& residuals, const Vector& lefts, const Vector& rights) const;

  Operation operation = Operation::kAdd;
  uint64_t left = 0, right = 0;  // Places among the file's columns.
};

// By column.
using Formulas = std::vector<std::optional<Formula>>;

bool MayHaveFormula(TypeId type);
Type ResidualType(const Type& type);

// Whether all operands exist, within kMaxFormulaDepth and so without a cycle.
bool AreWellFounded(const Formulas& formulas);

// Those that save `least_bits` a row, or half as many with one operand, by saved_bits(column,
// formula).
Formulas ChooseFormulas(std::span<const Type> types, std::span<const Vector> columns,
                        double least_bits,
                        const std::function<double(size_t, const Formula&)>& saved_bits);

}  // namespace threescore
