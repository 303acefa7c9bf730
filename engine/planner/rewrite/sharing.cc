#include "engine/planner/rewrite/sharing.h"

#include <utility>

#include "engine/planner/draft/properties.h"

namespace threescore::planner {

NodePtr Share(const Node& tree, Draft& draft) {
  Renaming renaming;
  draft.shared.push_back(draft.Clone(tree, renaming));
  SharedScan scan{draft.shared.size() - 1};
  for (const ColumnId id : tree.columns) {
    scan.columns.push_back(draft.column(id));
    scan.sources.push_back(renaming.at(id));
  }
  return MakeNode(std::move(scan));
}

void MakeRereadable(NodePtr& tree, Draft& draft) {
  if (IsPlainScan(*tree)) return;
  if (!ReadsWorkTable(*tree)) {
    tree = Share(*tree, draft);
  } else if (AnyNode(*tree, [](const Node& node) {
               return node.Is<Limit, GroupLimit>() || CallsVolatile(node.step);
             })) {
    throw NotSupported("this subquery above a limit or a volatile call in a recursive query");
  }
}

}  // namespace threescore::planner
