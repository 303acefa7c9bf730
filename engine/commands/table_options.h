// Turns the options of WITH (...) and SET (...) into a table's distribution and design.
#pragma once

#include "engine/commands/command_context.h"
#include "engine/parser/ast_design.h"
#include "engine/storage/table_design.h"

namespace threescore::commands {

// Changes what `options` names, and moves no row. Requires that `table` has its columns.
void ApplyOptions(const ast::TableOptions& options, Relation& table, const CommandContext& context);
void SetDesign(TableDesign design, Relation& table);

// The values of a list of constant expressions, in the type of `field`. Errors point at `offset`.
std::vector<Value> EvaluateBoundaries(const std::string& text, int offset, const Field& field,
                                      const CommandContext& context);
// Throws 54000.
void CheckPartitionCount(const TableDesign& design);
// From the number that SQL gives it. Throws 22023.
size_t PartitionIndex(int64_t number, const TableShape& shape);
// Throws 42710 if its name is taken.
void AddStatistics(const ast::StatisticsDefinition& definition, const TableShape& shape,
                   TableDesign& design);

// Takes the fields that the table no longer has out of its design. Throws 42P16 for the partition
// field. `before` is the shape that had them.
void ForgetDroppedFields(TableShape& shape, const TableShape& before);
// Throws 42P16 if it is the partition field.
void RefusePartitionField(const TableShape& shape, FieldId field, std::string_view verb);

}  // namespace threescore::commands
