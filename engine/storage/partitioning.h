// Which partition a key or a file lies in. Each file of a partitioned table lies within one, and
// says so by the range of its keys. So a new boundary concerns only the files that it cuts, and
// taking one away concerns none. NULL lies in the first partition.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "engine/storage/staged_rows.h"
#include "engine/storage/table_design.h"

namespace threescore {

// Both give 0 if the table has no partition field.
size_t PartitionOfKey(const TableShape& shape, const Value& key);
size_t PartitionOf(const TableShape& shape, const DataFile& file);
bool LiesInOnePartition(const TableShape& shape, const KeyRange& keys);
// The files of each partition, in their order.
std::vector<FileList> FilesByPartition(const TableVersion& table);

// The rest requires a partition field.

// Its place in TableShape::fields.
size_t PartitionColumn(const TableShape& shape);
std::vector<uint16_t> PartitionsOfKeys(const TableShape& shape, const Vector& keys);
// Makes `range` cover the keys too.
void Widen(KeyRange& range, const Type& type, const Vector& keys);

// Calls `visit` with the rows of each partition that has any. They keep their order within each
// distribution.
void SplitByPartition(const TableShape& shape, std::vector<StagedRows> parts,
                      const std::function<void(std::vector<StagedRows>)>& visit);

}  // namespace threescore
