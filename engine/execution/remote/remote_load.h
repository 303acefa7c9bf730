// Loading on the compute nodes. The control node only cuts the stream. It deals runs of chunks,
// each about a file's worth, to the nodes in turn, so rows stay as clustered as they came.
#pragma once

#include <memory>
#include <string_view>

#include "engine/execution/remote/node_work.h"
#include "engine/formats/chunk_loader.h"

namespace threescore {

// A small load, and one whose rules need the session, stays on the control node. If it fails, the
// nodes' files are left in the store. The arguments must outlive it.
std::unique_ptr<ChunkLoader> MakePoolLoader(const Cluster& cluster, const LoadContext& context,
                                            const LoadPlan& plan);

// What a compute node makes of the body of kStartLoad.
std::unique_ptr<NodeWork> StartLoadWork(std::string_view description, const WorkContext& context);

}  // namespace threescore
