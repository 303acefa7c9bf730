// A table as storage and plans see it: its shape, and the files of one version of it.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "engine/storage/row_set.h"
#include "engine/vector/batch.h"

namespace threescore {

// Names a column within its table, for good: files know no column names. From 1, like attnum.
using FieldId = uint32_t;
// A bigint that a scan can read like a field: the row's place among all rows of the table's files,
// deleted or not. So it names a row only within one version of the table.
inline constexpr FieldId kRowIdField = UINT32_MAX;
// The column ctid, which every file can be asked for. Its value is the row's until the row is
// updated or the table is rewritten: a merge stores it in the new file.
inline constexpr FieldId kTupleIdField = UINT32_MAX - 1;

struct Field {
  FieldId id = 0;
  std::string name;
  Type type;
  bool not_null = false;
  Value absent;  // What it reads as in a file that was written before the column was added.

  static auto Fields(auto& self) {
    return std::tie(self.id, self.name, self.type, self.not_null, self.absent);
  }
};

enum class DistributionKind : uint8_t { kRoundRobin, kHash, kReplicate };

// Fields by whose values each file can find its rows (key_index.h).
struct KeyColumns {
  bool SameAs(const KeyColumns& other) const {
    return fields == other.fields && with_nulls == other.with_nulls;
  }

  std::vector<FieldId> fields;
  bool with_nulls = false;        // Otherwise it leaves out the rows that have a NULL in them.
  bool only_for_lookups = false;  // No constraint needs it, so a file may rely on its zone maps.

  static auto Fields(auto& self) {
    return std::tie(self.fields, self.with_nulls, self.only_for_lookups);
  }
};

struct TableDesign;

struct TableShape {
  Oid oid = 0;
  std::string name;
  std::vector<Field> fields;
  DistributionKind distribution = DistributionKind::kRoundRobin;
  std::vector<FieldId> hash_keys;
  std::vector<KeyColumns> indexes;
  std::shared_ptr<const TableDesign> design;  // Read it through DesignOf(), in table_design.h.
  Oid database = 0;  // The catalog sets it. Its copies have tables with the same oids.

  uint64_t UniqueId() const { return uint64_t{database} << 32 | oid; }
  // Requires the id of a field, kRowIdField or kTupleIdField.
  const Field& FieldById(FieldId id) const;
  static auto Fields(auto& self) {
    return std::tie(self.oid, self.name, self.fields, self.distribution, self.hash_keys,
                    self.indexes, self.design, self.database);
  }
};

// The exact bounds of some values, in SQL's order. They are NULL if all the values are.
struct KeyRange {
  Value least, greatest;
  bool has_nulls = false;

  static auto Fields(auto& self) { return std::tie(self.least, self.greatest, self.has_nulls); }
};

// An immutable column file, its rows sorted by distribution. A replicated table's are all in 0.
struct DataFile {
  std::string name;  // Never reused.
  uint64_t rows = 0, bytes = 0;
  std::vector<uint32_t> distribution_rows;  // 60 counts.
  uint64_t staged_bytes = 0;                // What its rows took in memory while it was built.
  // The bytes of an inline file: a tiny one that is kept here, and not in the file store.
  std::string contents;
  // Unless it stores kTupleIdField, its rows count up from this. 0 until the catalog adopts it.
  int64_t first_tuple_id = 0;
  KeyRange partition_keys;  // Of the partition field, if its table has one (partitioning.h).

  static auto Fields(auto& self) {
    return std::tie(self.name, self.rows, self.bytes, self.distribution_rows, self.staged_bytes,
                    self.contents, self.first_tuple_id, self.partition_keys);
  }
};
using FileList = std::vector<std::shared_ptr<const DataFile>>;

struct FileRows {
  std::string file;  // Its name.
  RowSet rows;

  static auto Fields(auto& self) { return std::tie(self.file, self.rows); }
};

struct FieldStatistics {
  double nulls = 0;
  double distinct = 0;       // Without NULL.
  double average_bytes = 0;  // In a vector.
  Value min, max;            // NULL if unknown. For estimates only.
};

// Gathered as the files were written. The counts are scaled down for the rows deleted since.
struct TableStatistics {
  double rows = 0;
  std::vector<FieldStatistics> fields;  // In the order of TableShape::fields.
  Batch sample;  // Those fields of some uniformly drawn rows, or of all if few. Materialized.
};

// One version of a table.
struct TableVersion {
  TableShape shape;
  FileList files;
  // Sorted by name, for the files that have deleted rows. Each has a live row too.
  std::vector<FileRows> deleted;

  // Null if there are none.
  const RowSet* DeletedIn(const DataFile& file) const;
  uint64_t LiveRows() const;
  // The row id of each file's first row, and then the first id that is not in use.
  std::vector<int64_t> FirstRowIds() const;

  static auto Fields(auto& self) { return std::tie(self.shape, self.files, self.deleted); }
};

}  // namespace threescore
