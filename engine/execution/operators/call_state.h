// One aggregate call's states for many groups, with its FILTER, DISTINCT and ORDER BY.
#pragma once

#include "engine/execution/keys/key_table.h"
#include "engine/execution/node_context.h"
#include "engine/execution/stream.h"
#include "engine/functions/groups.h"
#include "engine/vector/row_order.h"

namespace threescore {

struct CallShape {
  CallShape(const AggregateCall& call, const Stream& input);

  const AggregateFunction* function;
  std::vector<size_t> inputs;  // Positions of the arguments, and then of the other sort keys.
  std::vector<Type> types;     // Of the arguments.
  std::optional<size_t> filter;
  bool distinct;
  // For rows that are a group's number and the inputs. The order, if any, starts with that number.
  std::vector<Type> row_types;
  std::vector<OrderKey> order;
};

// `ids` is kInt8 or kInt32; or, if there is one group, it may be constant.
Groups GroupsOf(const Vector& ids, size_t count);

class CallState {
 public:
  // Both arguments must outlive it.
  CallState(const CallShape& shape, const NodeContext& context);

  // `groups` is made of `ids`.
  void Update(const Batch& batch, const Vector& ids, const Groups& groups);
  // Leaves no groups, ready for more.
  Vector Finish(size_t groups);
  size_t MemoryBytes() const;

 private:
  void Accumulate(const Batch& rows, size_t groups);

  const CallShape& shape_;
  const NodeContext& context_;
  std::unique_ptr<Accumulator> accumulator_;
  std::optional<KeyTable> seen_;  // For DISTINCT: pairs of a group and arguments.
  std::vector<Batch> unsorted_;   // For ORDER BY.
  size_t unsorted_bytes_ = 0;
};

}  // namespace threescore
