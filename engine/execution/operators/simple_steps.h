// The steps that hold no rows.
#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

Stream ReadValues(const Values& values, NodeContext& context);
Stream ReadSystemTable(const SystemScan& scan, NodeContext& context);

void AddFilter(const Filter& filter, Stream& stream, NodeContext& context);
void AddProject(const Project& project, Stream& stream, NodeContext& context);

}  // namespace threescore
