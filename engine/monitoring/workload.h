// What the advisor replays: one example of each shape of statement that has read tables, with how
// often that shape ran, and how each table has been changed. In memory, and of a bounded size.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "engine/execution/profile/plan_steps.h"

namespace threescore {

namespace ast {
struct Statement;
}

// All that is needed to bind and plan a statement again.
struct StatementExample {
  std::shared_ptr<const ast::Statement> statement;
  std::vector<std::string> search_path;
  std::optional<std::vector<Type>> parameter_types;
  std::vector<Value> parameters;
  size_t bytes = 0;  // Of its text and parameters.
};

struct RecordedShape {
  Oid database = 0, user = 0;
  std::shared_ptr<const StatementExample> example;
  uint64_t runs = 0;
  uint64_t last_use = 0;
};

struct TableChanges {
  // Statements. Those that fill a table before its first reading count as one.
  uint64_t appends = 0;
  uint64_t rewrites = 0;  // The statements that may have deleted or updated rows.
  std::set<FieldId> updated;
  bool was_read = false;
  uint64_t last_use = 0;
};

// Thread safe.
class Workload {
 public:
  // Statements have one shape if their plans differ only in constants. `make_example` is called for
  // a new shape.
  void NoteQuery(Oid database, Oid user, const PlanSteps& plan,
                 const std::function<StatementExample()>& make_example);
  void NoteAppend(Oid database, Oid table);
  void NoteRewrite(Oid database, Oid table, const std::vector<FieldId>& updated);

  std::vector<RecordedShape> Shapes(Oid database) const;
  TableChanges ChangesOf(Oid database, Oid table) const;

 private:
  // Requires the mutex.
  TableChanges& Touch(Oid database, Oid table);

  mutable std::mutex mutex_;
  uint64_t uses_ = 0;
  std::unordered_map<size_t, RecordedShape> shapes_;
  size_t example_bytes_ = 0;
  std::map<std::pair<Oid, Oid>, TableChanges> tables_;
};

}  // namespace threescore
