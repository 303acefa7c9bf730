// How a system table is defined. To add one, add an entry to the list in its schema's file.
#pragma once

#include <concepts>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/system/system_tables.h"

namespace threescore {

// A Value that C++ values convert to, which keeps the definitions short.
struct Cell {
  Cell() = default;  // NULL.
  Cell(Value value) : value(std::move(value)) {}
  Cell(std::integral auto number) : value(static_cast<int64_t>(number)) {}  // Also bool and "char".
  Cell(double number) : value(number) {}
  Cell(std::string_view text) : value(std::string(text)) {}
  Cell(const char* text) : value(std::string(text)) {}
  Cell(std::string text) : value(std::move(text)) {}
  template <typename T>
  Cell(const std::optional<T>& item) : Cell(item ? Cell(*item) : Cell()) {}

  Value value;
};

struct SystemColumn {
  SystemColumn(std::string_view name, Type type, Cell usual = {});

  std::string_view name;
  Type type;
  Value usual;  // For the rows that do not name the column.
};

// Collects the rows of one scan.
class SystemRows {
 public:
  explicit SystemRows(const std::vector<SystemColumn>& columns);

  // The cells must be in the order of the columns.
  void Add(std::initializer_list<std::pair<std::string_view, Cell>> cells);
  Batch ToBatch() const;

 private:
  const std::vector<SystemColumn>& columns_;
  std::vector<std::vector<Value>> values_;  // By column.
};

// It has PostgreSQL 15's columns, less those of types that we lack, such as xid and regproc.
// Lists of privileges are text[].
struct SystemTable {
  Oid oid;
  std::string_view name;
  std::vector<SystemColumn> columns;
  void (*fill)(const CatalogView& catalog, SystemRows& rows);  // Null if it is always empty.
  // In its place, where the catalog is not enough.
  void (*fill_from_context)(const SystemContext& context, SystemRows& rows) = nullptr;
};

std::vector<SystemTable> PgCatalogTables();
std::vector<SystemTable> UserObjectTables();  // More of pg_catalog.
std::vector<SystemTable> InformationSchemaTables();
std::vector<SystemTable> SysPoolTables();

// True also for the system tables that are views in PostgreSQL.
bool AppearsAsView(const Relation& relation);
bool IsTemporary(const Relation& relation, const CatalogView& catalog);
// Its name in pg_type, such as "int4" or "_int4".
std::string CatalogNameOf(const Type& type);

}  // namespace threescore
