#pragma once

#include <map>
#include <memory>
#include <optional>

#include "engine/planner/planner.h"

namespace threescore {

// A physical plan in which what varies from run to run, parameters and stable functions, is not yet
// folded. It refers to its tables without owning them.
class PlanTemplate {
 public:
  // Nullopt if the query is volatile, or if what varies could well call for another plan. `fresh`
  // is what PlanQuery() gives for the same arguments.
  static std::optional<PlanTemplate> Make(const Query& logical, const Query& fresh,
                                          const PlannerContext& context);

  // The plan for one run. Nullopt if a table is gone or a parameter is NULL.
  std::optional<Query> Fill(const PlannerContext& context) const;

 private:
  PlanPtr Strip(const Plan& plan);
  // Null if a table is gone.
  PlanPtr Fill(const PlanPtr& plan, const PlannerContext& context) const;

  // What Fill() has to do for a node. Those with nothing to do, there or below, have none.
  struct Blanks {
    std::weak_ptr<const TableVersion> table;
    bool varies = false;
  };

  Query query_;
  std::map<const Plan*, Blanks> blanks_;
};

}  // namespace threescore
