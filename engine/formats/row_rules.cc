#include "engine/formats/row_rules.h"

#include <algorithm>

#include "engine/expression/evaluator.h"
#include "engine/functions/identity_source.h"

namespace threescore {

bool RowRules::depends_on_order() const {
  const auto is_ordered = [](const Expr& part) {
    return part.function != nullptr && part.function->volatility == Volatility::kVolatile &&
           part.function != &UnorderedNextValue();
  };
  return std::ranges::any_of(computed,
                             [&](const auto& each) { return AnyOf(*each.value, is_ordered); });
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
