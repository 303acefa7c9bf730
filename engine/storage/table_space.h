// How a table's rows and bytes lie in its distributions, worked out from its list of files.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "engine/storage/table.h"
#include "engine/vector/distribution_hash.h"

namespace threescore {

struct Space {
  Space& operator+=(const Space& other);
  int64_t live_rows() const { return rows - deleted_rows; }

  int64_t rows = 0;  // The deleted ones too.
  int64_t deleted_rows = 0;
  int64_t bytes = 0;
};
using DistributionSpace = std::array<Space, kDistributions>;

// Distributions share a file, so each is given the share of its rows.
DistributionSpace SpaceOf(const TableVersion& table, const DataFile& file);
DistributionSpace SpaceOf(const TableVersion& table, const FileList& files);
DistributionSpace SpaceOf(const TableVersion& table);
Space TotalOf(const DistributionSpace& space);

// As Synapse measures it: by how much the smallest distribution falls short of the largest.
double SkewPercent(const DistributionSpace& space);

}  // namespace threescore
