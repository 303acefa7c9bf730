// Runs records on some database, and writes down what happened in the form of a record.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tests/sql/runner/script.h"

namespace threescore::sql_test {

// Of the last statement of a text.
struct Outcome {
  struct Column {
    std::string name, type;
  };
  using Row = std::vector<std::optional<std::string>>;

  std::string error_state, error_message;  // Empty on success.
  std::string tag;
  std::optional<std::vector<Column>> columns;  // If it returns rows.
  std::vector<Row> rows;
  std::optional<std::string> copied;  // If it is a COPY TO.
};

// A session in a new, empty database named `test`.
class Client {
 public:
  virtual ~Client() = default;
  // Sends `sql` as a simple query, and `copy_input` to each COPY FROM STDIN in it.
  virtual Outcome Execute(const std::string& sql, const std::string& copy_input) = 0;
};

struct Observation {
  Record record;  // Equal to the one that was run if the test passes.
  std::string error_message;
};

// `sql` is the record's, with its layout filled in.
Observation Observe(Client& client, const Record& record, const std::string& sql);

}  // namespace threescore::sql_test
