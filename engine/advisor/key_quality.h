// Whether a column would make a good hash key.
#pragma once

#include <string>

#include "engine/advisor/usage.h"
#include "engine/storage/table_space.h"

namespace threescore::advisor {

struct KeyQuality {
  std::string fault;  // Completes "it ...". Empty for a good key.
  double skew_percent = 0;
};

// Reads the column, or a part of it if it is long, unless it has a fault that shows without that.
KeyQuality JudgeKey(TableColumn column, const std::vector<AdvisedTable>& tables,
                    const std::vector<TableUsage>& usage, const AdvisorContext& context);

// Whether the largest distribution would hold up the others.
bool IsLopsided(const DistributionSpace& space);

}  // namespace threescore::advisor
