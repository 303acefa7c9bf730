#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/scan/scan_hints.h"
#include "engine/execution/stream.h"

namespace threescore {

// Adds the stages of a Join to the fragment: those of its build side, the building of its tables
// and filters, and then those of its probe side. `compile` makes the stream of an input.
Stream AddJoin(const Plan& plan, std::vector<BoundRange> ranges,
               const std::function<Stream(const Plan&)>& compile, NodeContext& context,
               Fragment& fragment);

}  // namespace threescore
