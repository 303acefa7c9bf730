// The plain aggregates over frames, for AggregateFunction::over. Each takes linear time.
#pragma once

#include "engine/functions/function.h"

namespace threescore {

Vector CountOverFrames(const WindowRows& window);
// Of integers or numerics.
Vector ExactSumOverFrames(const WindowRows& window);
Vector SumOfSquaresOverFrames(const WindowRows& window);
Vector FloatSumOverFrames(const WindowRows& window);
Vector IntervalSumOverFrames(const WindowRows& window);
Vector LeastOverFrames(const WindowRows& window);
Vector GreatestOverFrames(const WindowRows& window);

// For each of `rows`, that row of `values`, or NULL for kNoRow.
inline constexpr uint32_t kNoRow = UINT32_MAX;
Vector TakeOrNull(const Vector& values, std::span<const uint32_t> rows);

}  // namespace threescore
