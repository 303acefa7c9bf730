#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

struct InsertedRows {
  std::shared_ptr<const TableVersion> table;
  BoundQuery rows;  // One output for each of the table's fields, of its exact type.
};

InsertedRows BindInsertedRows(Binding& binding, const ast::Insert& insert);

}  // namespace threescore::binder
