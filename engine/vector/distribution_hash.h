// Which of the 60 distributions a row belongs to. This is part of the stored format.
#pragma once

#include <cstdint>
#include <span>

#include "engine/vector/vector.h"

namespace threescore {

inline constexpr size_t kDistributions = 60;

// Writes each row's distribution, from 0. Keys that are equal get the same one, whatever their
// layout, scale or padding, and also across the integer types and numeric (1, 1::bigint, 1.00).
void ComputeDistributions(std::span<const Type> types, std::span<const Vector> keys,
                          std::span<uint8_t> out);

// The hashes that those are taken from, of which every bit is well mixed.
void HashKeys(std::span<const Type> types, std::span<const Vector> keys, std::span<uint64_t> out);

// Nodes own consecutive distributions, so that they read consecutive blocks.
constexpr size_t NodeOfDistribution(size_t distribution, size_t nodes) {
  return distribution * nodes / kDistributions;
}

}  // namespace threescore
