#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// Runs set-returning functions on a batch of arguments at a time. Keeps the order of the input.
void AddGenerate(const Generate& generate, Stream& stream, NodeContext& context);

}  // namespace threescore
