#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

void AddRankFilter(const RankFilter& filter, Stream& stream, NodeContext& context);

}  // namespace threescore
