#pragma once

#include <cstddef>

namespace threescore::server {

// Sets up the allocator, thread stacks, signals and limits for a server whose nodes may use
// `memory_bytes` in all. Call it once, before any thread starts.
void TuneProcess(size_t memory_bytes);

}  // namespace threescore::server
