// The kinds of function, as the registry holds them. Operators are functions named by their symbol.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/types/text_form.h"
#include "engine/vector/selection.h"
#include "engine/vector/vector.h"

namespace threescore {

class Groups;
class IdentitySource;
class SessionServices;
struct WindowRows;

// What a function may know of its statement.
struct Environment {
  FormatSettings format;
  int64_t transaction_time = 0, statement_time = 0;  // As timestamptz.
  SessionServices* session = nullptr;                // Only on the control node.
  const Cancellation* cancellation = nullptr;        // This node's.
  // The plan has a Barrier, so what can fail must see no value but those of the rows given to it.
  bool hides_rows = false;
  IdentitySource* identities = nullptr;  // Only on a compute process.

  // For a function that may take long over one batch.
  void CheckCancelled() const {
    if (cancellation != nullptr) cancellation->Check();
  }

  static auto Fields(auto& self) {
    return std::tie(self.format, self.transaction_time, self.statement_time, self.hides_rows);
  }
};

struct Signature {
  std::string name;
  std::vector<Type> arguments;
  Type result;
  bool variadic = false;  // The last argument repeats, once or more.
  bool internal = false;  // For the binder and planner; users cannot call it.
  uint32_t id = 0;        // Its place in the registry: fit for plans, not for storing.
  std::vector<std::string> argument_names;  // For `name => value`: none, or one per argument.
  std::vector<Value> defaults;  // Of the last arguments. The binder passes them, so a call has all.
};

// One run of a scalar function. Arguments may be constant, and integers have any width, but no
// argument is coded: the evaluator runs the function on the dictionary, or flattens it.
struct Call {
  std::span<const Vector> arguments;
  std::span<const Type> argument_types;
  const Type& result_type;
  size_t rows;
  // For a strict function, the rows with a NULL argument, or null if there is none. They must raise
  // no error, and need a harmless slot; the evaluator adds them to the result's NULLs.
  const uint8_t* nulls;
  const Environment& environment;
  // Kept between the runs of one expression on one thread, for things like a compiled pattern.
  std::shared_ptr<void>& cache;
};

enum class Volatility : uint8_t { kImmutable, kStable, kVolatile };

struct ScalarFunction : Signature {
  Vector (*run)(const Call& call) = nullptr;
  Volatility volatility = Volatility::kImmutable;
  bool strict = true;          // NULL in, NULL out.
  bool can_fail = true;        // False if no argument can make it throw.
  bool needs_session = false;  // Uses Environment::session.
};

// The states of one aggregate for many groups, numbered from 0.
class Accumulator {
 public:
  virtual ~Accumulator() = default;
  // The arguments may have any form, and NULLs. Until Finish, `groups.count()` never shrinks.
  virtual void Update(std::span<const Vector> arguments, const Groups& groups) = 0;
  // One row per group, those that no row reached included. Leaves no groups, ready for more.
  virtual Vector Finish(size_t group_count) = 0;
  virtual size_t MemoryBytes() const = 0;

  const Environment* environment = nullptr;  // Set by AggregateFunction::Start.
};

// An aggregate or a window function. An aggregate without `parts` gets each group's rows in order.
struct AggregateFunction : Signature {
  enum class Kind : uint8_t {
    kPlain,
    kOrderedSet,    // The last argument is that of WITHIN GROUP.
    kHypothetical,  // Only a signature: the binder computes it from counts.
    kWindow,        // Has only `over`.
  };

  // How to compute it in two steps: each `partial` reads the arguments, its `combine` reads the
  // partial results (and gives the empty group's value for none), and `finish` reads the combined
  // ones. So avg is sum and count, and the states that move between nodes are ordinary columns.
  struct Part {
    const AggregateFunction *partial, *combine;
  };

  // Runs `make`; or, if there is a finishing step, the parts and then that.
  std::unique_ptr<Accumulator> Start(std::span<const Type> argument_types,
                                     const Environment& environment) const;

  std::unique_ptr<Accumulator> (*make)(std::span<const Type> argument_types) = nullptr;
  std::vector<Part> parts;                 // Empty if it cannot be split.
  const ScalarFunction* finish = nullptr;  // Null: there is one part, and that is the result.
  Value empty_result;                      // Over no rows: 0 for count, else NULL.
  Kind kind = Kind::kPlain;
  // Its value for each row of a window. An aggregate without it is computed frame by frame.
  Vector (*over)(const WindowRows& rows) = nullptr;
};

// From one to kBatchRows of the rows that a set-returning function gives.
struct GeneratedRows {
  Selection sources;  // For each value, the row of arguments that gave it. They never descend.
  Vector values;
};

// The rows that a set-returning function gives for a batch of arguments, in order.
class RowGenerator {
 public:
  virtual ~RowGenerator() = default;
  // Nullopt at the end.
  virtual std::optional<GeneratedRows> Next() = 0;
};

// Returns a set of `result`. In FROM, the fields of a record become columns.
struct TableFunction : Signature {
  // `call` outlives the generator. The rows in `call.nulls` must give no rows.
  std::unique_ptr<RowGenerator> (*start)(const Call& call) = nullptr;
  // For the planner, when all arguments are constants. May be null.
  double (*estimate_rows)(std::span<const Value> arguments) = nullptr;
  bool strict = true;
  bool can_fail = true;
  std::string column_name;  // In FROM, for a result that is no record. Empty: the function's name.
  bool needs_session = false;
};

}  // namespace threescore
