#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// Runs the Window step of `plan`, on one distribution at a time.
Stream AddWindow(const Plan& plan, Stream stream, NodeContext& context, Fragment& fragment);

}  // namespace threescore
