#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// `plan` is an Aggregate. `combined_here` says that its groups go straight to another on this node.
Stream AddAggregate(const Plan& plan, Stream stream, bool combined_here, NodeContext& context,
                    Fragment& fragment);

}  // namespace threescore
