// What the definitions of system tables and of functions that read the catalog are made of.
#pragma once

#include <concepts>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include "engine/functions/rowwise.h"
#include "engine/functions/session_services.h"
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
  // An array.
  template <typename T>
  Cell(const std::vector<T>& items) {
    std::vector<Value> values;
    values.reserve(items.size());
    for (const T& item : items) values.push_back(Cell(item).value);
    value = Value(std::move(values));
  }

  Value value;
};

template <typename T>
Cell NullIfEmpty(const T& items) {
  return items.empty() ? Cell() : Cell(items);
}

struct SystemColumn {
  SystemColumn(std::string_view name, Type type, Cell usual = {});

  std::string_view name;
  Type type;
  Value usual;  // For the rows that do not name the column.
};

// Collects the rows of one scan, and of them only the columns that it wants.
class SystemRows {
 public:
  // Cells are found fastest in the order of the columns.
  using Cells = std::initializer_list<std::pair<std::string_view, Cell>>;

  // `wanted` has an entry for each column.
  SystemRows(const std::vector<SystemColumn>& columns, const std::vector<bool>& wanted,
             const SystemScan& scan);
  ~SystemRows();

  void Add(Cells cells);
  // For the rows that are added from now on and do not name these columns.
  void SetUsual(Cells cells);
  void SetUsualOfType(TypeId type, const Cell& cell);

  // Lets a table skip the work for a costly column.
  bool Wants(std::string_view column) const;
  // The same for a column that changes more often than the table's `changes` says.
  bool WantsLive(std::string_view column);
  // If not null, only the rows with one of these values in the column are needed.
  const std::vector<Value>* KeysOf(std::string_view column);

  // Whether the rows are fit for other scans too.
  bool reusable() const { return reusable_; }
  size_t size() const { return size_; }
  // Once for each wanted column.
  Vector Finish(size_t column);

 private:
  struct Builder;

  size_t PositionOf(std::string_view column, size_t first_guess = 0) const;

  const std::vector<SystemColumn>& columns_;
  const SystemScan& scan_;
  std::vector<Builder> builders_;
  std::vector<size_t> wanted_;
  size_t size_ = 0;
  bool reusable_ = true;
};

// When a table's rows change, and so for how long they may be cached.
enum class Changes : uint8_t {
  kAnyTime,
  kWithDefinitions,  // Of the catalog's objects, as opposed to tables' rows.
  kWithViewer,       // With those, and with the session's role, search path and styles.
};

// A table that PostgreSQL has needs only its name, with "information_schema." if it lies there. The
// columns that its rows do not name are NULL, or zero if PostgreSQL has them NOT NULL.
struct SystemTable {
  Oid oid = 0;  // Of a view of `sys`, which gives its columns too.
  std::string name;
  std::vector<SystemColumn> columns;
  void (*fill)(const SystemContext& context, SystemRows& rows) = nullptr;
  Changes changes = Changes::kAnyTime;
  double rows_per_relation = 0;  // For the planner, if it grows with the database.
};

// The columns of a system table that tell which relation a row is of. Either may be empty.
struct RelationColumns {
  std::string_view oid, name;
};
// Visits the database's relations by oid, but skips those that the scan's keys rule out.
void ForEachRelation(const SystemContext& context, SystemRows& rows, RelationColumns columns,
                     const std::function<void(const Relation&)>& visit);

// The traits of a function that takes one of the two kinds of parameter below.
inline constexpr int kReadsCatalog = kStable | kNeedsSession;

template <>
struct rowwise::Argument<SystemContext> {
  explicit Argument(Dealer& dealer) : context(dealer.call.environment.session->system_context()) {}
  const SystemContext& At(size_t) const { return context; }
  const SystemContext context;
};

template <>
struct rowwise::Argument<CatalogView> {
  explicit Argument(Dealer& dealer) : catalog(Argument<SystemContext>(dealer).context.catalog) {}
  const CatalogView& At(size_t) const { return catalog; }
  const CatalogView& catalog;
};

// Gives the rows of a set-returning function for one row of arguments, none of them NULL.
using RowsMaker = std::vector<Value> (*)(const SystemContext& context,
                                         std::span<const Value> arguments);
std::unique_ptr<RowGenerator> MakeRows(const Call& call, RowsMaker make);

template <RowsMaker Make>
TableFunction& AddRowsFunction(FunctionRegistry& registry, std::string name,
                               std::vector<Type> arguments, Type result) {
  TableFunction function{{std::move(name), std::move(arguments), std::move(result)}};
  function.start = [](const Call& call) { return MakeRows(call, Make); };
  function.needs_session = true;
  return registry.Add(std::move(function));
}

// The type and a value of a result that has several columns.
Type RecordOf(std::initializer_list<std::pair<std::string_view, Type>> columns);
Value Record(std::initializer_list<Cell> cells);

}  // namespace threescore
