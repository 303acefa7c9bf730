#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

void AddLimit(const Limit& limit, Stream& stream, NodeContext& context);
Stream AddGroupLimit(const GroupLimit& limit, Stream stream, NodeContext& context,
                     Fragment& fragment);

}  // namespace threescore
