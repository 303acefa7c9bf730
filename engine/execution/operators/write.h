#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// The files of a query that fails are left for the control node to sweep up.
Stream AddWrite(const Write& write, Stream stream, NodeContext& context, Fragment& fragment);

}  // namespace threescore
