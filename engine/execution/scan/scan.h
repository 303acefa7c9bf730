#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

struct ScanHints;

// This node's rows of a Scan plan, as the plan's output columns. They point into the column cache.
Stream ReadTable(const Plan& plan, uint32_t step, NodeContext& context, const ScanHints& hints);

}  // namespace threescore
