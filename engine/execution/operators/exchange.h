// The two ends of a Move between nodes.
#pragma once

#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"

namespace threescore {

// Whether the step's input runs in another fragment.
bool CrossesNodes(const Plan& plan);
// The nodes that run a step with such a placement.
std::vector<NodeId> NodesOf(Placement::Kind placement, const NodeContext& context);

// Ends the fragment by sending the rows of `input`, the input of the Move plan, where they belong.
void SendRows(const Plan& plan, ChannelId move, Stream input, RowCounter& moved_bytes,
              NodeContext& context, Fragment& fragment);

// The rows that the Move plan brings to this node, as the columns of its input.
Stream ReceiveRows(const Plan& plan, ChannelId move, NodeContext& context);

// A trim needs no transport: each node keeps its share of the rows that all have.
void AddTrim(const Move& move, Stream& stream, NodeContext& context);

}  // namespace threescore
