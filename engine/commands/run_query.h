// The way from a bound statement to its rows or its files.
#pragma once

#include <memory>
#include <vector>

#include "engine/commands/command_context.h"

namespace threescore::commands {

// A validated physical plan.
Query MakePhysicalPlan(const BoundStatement& bound, const CommandContext& context);

std::unique_ptr<Execution> StartExecution(Query physical, const CommandContext& context);

// Adds the files to the table, in the session's transaction. Returns their rows.
uint64_t AddFiles(const TableShape& table, std::vector<DataFile> files, SessionContext& session);

// Runs a plan that writes `table`, and adds its files. Returns their rows.
uint64_t RunWrite(Query physical, const TableShape& table, const CommandContext& context,
                  std::vector<NodeCounts>* counts = nullptr);

}  // namespace threescore::commands
