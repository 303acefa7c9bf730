#include "engine/planner/rewrite/empty_group.h"

#include "engine/functions/registry.h"

namespace threescore::planner {

Project RestoreEmptyGroup(Aggregate& aggregate, Draft& draft) {
  Project restore;
  for (AggregateCall& call : aggregate.calls) {
    const Value& empty = FunctionRegistry::Get().AggregateById(call.function).empty_result;
    if (empty.is_null()) continue;
    const Type type = call.column.type;
    restore.columns.push_back(call.column);
    call.column = draft.NewColumn(type, call.column.name);
    restore.exprs.push_back(MakeCoalesce({call.column.Ref(), MakeConstant(empty, type)}, type));
  }
  return restore;
}

}  // namespace threescore::planner
