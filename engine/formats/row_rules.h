// What a load does to its rows between reading and storing them.
#pragma once

#include <utility>
#include <vector>

#include "engine/expression/expr.h"
#include "engine/storage/table.h"

namespace threescore {

// The expressions read the field with id n as column n.
struct RowRules {
  struct Computed {
    size_t position = 0;
    ExprPtr value;

    static auto Fields(auto& self) { return std::tie(self.position, self.value); }
  };

  bool empty() const { return computed.empty() && check == nullptr; }
  // Whether it matters in which order rows are completed, as it does for nextval().
  bool depends_on_order() const;
  bool needs_session() const;
  // Fills the computed fields, and throws if a row fails the check.
  void Apply(const TableShape& shape, size_t rows, std::vector<Vector>& fields) const;

  std::vector<Computed> computed;  // Each may read those before it.
  ExprPtr check;                   // Or null.
  Environment environment;

  static auto Fields(auto& self) { return std::tie(self.computed, self.check, self.environment); }
};

}  // namespace threescore
