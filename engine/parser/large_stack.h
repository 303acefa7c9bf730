#pragma once

#include <cstddef>
#include <functional>

namespace threescore {

// Runs `work` on a new thread with a stack of that size, waits for it, and passes on what it
// throws. Only the pages that it touches cost memory.
void RunOnLargeStack(size_t stack_bytes, const std::function<void()>& work);

}  // namespace threescore
