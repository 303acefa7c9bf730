// The rules that say which distributions a table may have, before any plan is weighed.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "engine/advisor/key_quality.h"

namespace threescore::advisor {

struct TableChoices {
  enum class Role : uint8_t {
    kUnread,
    kStaging,
    kSmallDimension,  // It is replicated, whatever the plans say.
    kOther,
  };
  enum class Bar : uint8_t { kNone, kNoLargerPartner, kTooLarge, kOftenChanged };

  bool Allows(const DistributionChoice& choice) const;

  Role role = Role::kOther;
  Bar against_replicating = Bar::kNone;
  Space size;
  bool is_lopsided = false;               // As it is now.
  std::optional<size_t> largest_partner;  // Of the tables that it is joined with.
  std::map<FieldId, KeyQuality> keys;     // The columns that are joined or grouped on.
  // The search starts from the first.
  std::vector<DistributionChoice> choices;
};

std::vector<TableChoices> ListChoices(const std::vector<AdvisedTable>& tables,
                                      const std::vector<TableUsage>& usage,
                                      const AdvisorContext& context);

}  // namespace threescore::advisor
