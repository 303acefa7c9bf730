#include "engine/formats/row_rules.h"

#include <algorithm>

#include "engine/expression/evaluator.h"

namespace threescore {

bool RowRules::is_volatile() const {
  return std::ranges::any_of(computed, [](const auto& each) { return IsVolatile(*each.value); });
}

bool RowRules::needs_session() const {
  const auto needs = [](const ExprPtr& rule) { return rule != nullptr && NeedsSession(*rule); };
  return needs(check) || std::ranges::any_of(computed, needs, &Computed::value);
}

void RowRules::Apply(const TableShape& shape, size_t rows, std::vector<Vector>& fields) const {
  std::vector<ColumnId> input;
  input.reserve(shape.fields.size());
  for (const Field& field : shape.fields) input.push_back(field.id);
  const auto evaluate = [&](const ExprPtr& expr) {
    return Evaluator({&expr, 1}, input, environment).Evaluate(Batch(rows, fields))[0];
  };
  for (const auto& [position, value] : computed) fields[position] = evaluate(value);
  if (check != nullptr) evaluate(check);
}

}  // namespace threescore
