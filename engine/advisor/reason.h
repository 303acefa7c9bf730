#pragma once

#include <string>
#include <vector>

#include "engine/advisor/table_choices.h"

namespace threescore::advisor {

struct Findings {
  const std::vector<AdvisedTable>& tables;
  const std::vector<TableUsage>& usage;
  const std::vector<TableChoices>& options;
  const Design& design;
};

// Why the design gives the table its distribution, in sentences.
std::string ReasonFor(size_t table, const Findings& findings);

}  // namespace threescore::advisor
