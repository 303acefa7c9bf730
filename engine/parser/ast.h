// The syntax tree of statements. It holds only what Threescore can run: any other statement or
// clause becomes a Rejected, so nothing that was typed is ever dropped.
#pragma once

#include <optional>

#include "engine/base/error.h"
#include "engine/parser/ast_query.h"

namespace threescore::ast {

struct Name {
  std::string name;
  int offset = -1;
};

// One item of a list such as COPY's (FORMAT csv, HEADER). Old keyword forms arrive as new ones.
struct Option {
  std::string name;
  std::optional<std::string> value;  // A word, string or number; "true" or "false"; "*".
  std::vector<std::string> list;     // FORCE_NULL (a, b)
  int offset = -1;
};

struct Insert {
  std::vector<CommonTable> with;
  QualifiedName table;
  std::vector<Name> columns;
  QueryPtr source;  // Null for DEFAULT VALUES.
};

struct Copy {
  bool is_from = false;
  QualifiedName table;
  std::vector<std::string> columns;
  QueryPtr query;                   // COPY (query) TO, in place of `table`.
  std::optional<std::string> file;  // Otherwise STDIN or STDOUT.
  std::vector<Option> options;
};

struct CreateDatabase {
  std::string name;
  std::vector<Option> options;
};

struct DropDatabase {
  std::string name;
  bool if_exists = false, force = false;
};

struct CreateSchema {
  std::string name;
  bool if_not_exists = false;
};

struct Distribution {
  enum class Kind : uint8_t { kRoundRobin, kHash, kReplicate };
  Kind kind = Kind::kRoundRobin;
  std::vector<std::string> columns;  // For kHash: one or more, not yet checked against the table.
  int offset = -1;                   // -1 if the statement names no distribution.
};

struct ColumnDefinition {
  std::string name;
  TypeName type;
  bool not_null = false;
  int offset = -1;
};

struct CreateTable {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<ColumnDefinition> columns;
  Distribution distribution;
};

// Also SELECT INTO.
struct CreateTableAs {
  QualifiedName name;
  bool if_not_exists = false;
  std::vector<std::string> columns;  // New names for the query's first columns.
  Distribution distribution;
  QueryPtr query;
  bool with_data = true;
};

struct CreateView {
  QualifiedName name;
  bool or_replace = false;
  std::vector<std::string> columns;
  QueryPtr query;
};

struct Drop {
  enum class Kind : uint8_t { kSchema, kTable, kView };
  Kind kind = Kind::kTable;
  std::vector<QualifiedName> names;  // A schema's is in `name`.
  bool if_exists = false, cascade = false;
};

struct Truncate {
  std::vector<QualifiedName> tables;
};

// SET and RESET. SET TIME ZONE, SCHEMA and NAMES arrive under their settings' names.
struct Set {
  enum class Kind : uint8_t { kValue, kToDefault, kReset, kResetAll };
  Kind kind = Kind::kValue;
  std::string name;
  std::vector<Literal> values;  // Bare words are strings.
  bool local = false;
};

struct Show {
  std::string name;  // "all" for SHOW ALL.
};

struct Transaction {
  enum class Kind : uint8_t {
    kBegin,
    kStart,
    kCommit,
    kRollback,
    kSetTransaction,
    kSetSessionCharacteristics,
  };
  Kind kind = Kind::kBegin;
  // transaction_isolation ("read committed", ...), transaction_read_only and
  // transaction_deferrable ("0" or "1").
  std::vector<Option> options;
};

struct Statement;

struct Explain {
  std::vector<Option> options;
  std::shared_ptr<const Statement> statement;  // A Query, Insert or CreateTableAs.
};

// VACUUM and ANALYZE.
struct Vacuum {
  struct Target {
    QualifiedName table;
    std::vector<std::string> columns;
  };
  bool is_vacuum = false;
  std::vector<Option> options;
  std::vector<Target> targets;
};

struct Deallocate {
  std::optional<std::string> name;  // Otherwise ALL.
};

struct Discard {
  enum class Kind : uint8_t { kAll, kPlans, kSequences, kTemporary };
  Kind kind = Kind::kAll;
};

// DBCC PDW_SHOWSPACEUSED
struct ShowSpaceUsed {
  QualifiedName table;
};

// Grammatical, but unsupported (0A000), too deep (54001) or otherwise invalid. Whoever prepares
// the statement throws `error`, so the statements before it in the same text still run.
struct Rejected {
  SqlError error;
};

struct Statement {
  using Node =
      std::variant<Query, Insert, Copy, CreateDatabase, DropDatabase, CreateSchema, CreateTable,
                   CreateTableAs, CreateView, Drop, Truncate, Set, Show, Transaction, Explain,
                   Vacuum, Deallocate, Discard, ShowSpaceUsed, Rejected>;
  Node node;
  int offset = 0, length = 0;  // Its part of the text, without the semicolon.

  template <typename T>
  const T* As() const {
    return std::get_if<T>(&node);
  }
};

}  // namespace threescore::ast
