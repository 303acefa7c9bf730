#pragma once

#include <chrono>
#include <cstddef>

namespace threescore::server {

// Sets up the allocator, thread stacks, signals and limits for a server whose nodes may use
// `memory_bytes` in all. Call it once, before any thread starts.
void TuneProcess(size_t memory_bytes);

// Each thread keeps the pages that it has freed, which across hundreds of idle connections comes to
// gigabytes. One that has been idle this long calls ReleaseThreadHeap to let others have them.
inline constexpr std::chrono::milliseconds kThreadIdleTime(1000);
void ReleaseThreadHeap();

}  // namespace threescore::server
