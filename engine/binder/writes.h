// Binds the statements that change a table. The work is spread over insert.cc, update.cc (DELETE
// too) and merge.cc; what they share is in write_target.h and new_row.h, and writes.cc puts a
// statement's writes together.
#pragma once

#include "engine/binder/query.h"

namespace threescore::binder {

// The rows of RETURNING. No columns if there is none.
struct ReturnedRows {
  size_t shared = 0;  // In Binding::shared.
  std::vector<ScopeColumn> columns;
};

// Each adds to Binding::writes. `outer` is for the common tables that it sees, and may be null.
ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Insert& insert);
ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Update& update);
ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Delete& deletion);
ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Merge& merge);
// Requires one of those.
ReturnedRows BindChange(Binding& binding, Scope* outer, const ast::Statement& statement);

// Null unless it is one of those or a query.
const std::vector<ast::CommonTable>* WithClauseOf(const ast::Statement& statement);

// A row that two writes of a statement would update or delete is left to one of them: to the
// earlier if that is PlannedWrite::goes_first, and else to the later.
//
// Takes the rows that `winner` changes out of `plan`, which gives old rows of `table`.
PlanPtr LeaveRowsTo(const PlannedWrite& winner, Binding& binding, Oid table, ColumnId row_id,
                    PlanPtr plan);

// The plan that runs all of Binding::writes and gives `rows`, if they have a plan. Its outputs are
// the writes' columns and then those of `rows`.
BoundQuery RunWritesBeside(Binding& binding, const BoundQuery& rows);
// The statement that has that plan.
BoundStatement FinishWrites(Binding& binding, const BoundQuery& rows);

}  // namespace threescore::binder
