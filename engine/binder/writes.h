// Binds the statements that change a table. The work is spread over insert.cc, update.cc (DELETE
// too) and merge.cc; what they share is in write_target.h and new_row.h.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

struct BoundWrite {
  const Relation* table = nullptr;
  // The first output is the Write's report, and the others are those of RETURNING. A row has either
  // the first or the others.
  BoundQuery query;
};

BoundWrite BindChange(Binding& binding, const ast::Insert& insert);
BoundWrite BindChange(Binding& binding, const ast::Update& update);
BoundWrite BindChange(Binding& binding, const ast::Delete& deletion);
BoundWrite BindChange(Binding& binding, const ast::Merge& merge);

}  // namespace threescore::binder
