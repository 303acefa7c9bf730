#include "engine/types/enum_labels.h"

#include <algorithm>

#include "engine/base/error.h"

namespace threescore {

int64_t ParseEnum(const Type& type, std::string_view text) {
  const std::vector<EnumLabel>& labels = type.definition->labels;
  const auto label = std::ranges::find(labels, text, &EnumLabel::text);
  if (label != labels.end()) return label->id;
  throw SqlError(SqlState::kInvalidTextRepresentation, "invalid input value for enum {}: \"{}\"",
                 type.definition->sql_name, text);
}

size_t EnumRank(const Type& type, int64_t id) {
  const std::vector<EnumLabel>& labels = type.definition->labels;
  if (static_cast<size_t>(id) < labels.size() && labels[id].id == id) return id;
  const auto label = std::ranges::find(labels, id, &EnumLabel::id);
  CHECK(label != labels.end());
  return label - labels.begin();
}

}  // namespace threescore
