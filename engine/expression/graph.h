// Expressions as a graph in which equal subexpressions are one node, with what evaluation needs to
// know of each and keeps between batches.
#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "engine/expression/dictionary_cache.h"
#include "engine/expression/expr.h"
#include "engine/expression/in_list.h"
#include "engine/expression/paced_call.h"
#include "engine/functions/tabulate.h"

namespace threescore {

struct Node {
  static constexpr size_t kNone = SIZE_MAX, kSeveral = SIZE_MAX - 1;

  bool is_constant() const { return column == kNone && !is_volatile; }

  ExprPtr expr;
  std::vector<Node*> arguments;  // Without the items of a kIn.
  std::vector<Type> argument_types;
  // The place in the input of the column that it depends on; or kNone, or kSeveral.
  size_t column = kNone;
  bool reads_strings = false;  // Some column that it depends on may be coded.
  bool is_volatile = false;
  bool can_fail = false;
  bool is_cheap = false;      // Its own step, without its arguments', is a SIMD loop.
  bool keeps_vector = false;  // A cast that changes nothing, so codes pass through it.
  // A kAnd of two inequalities between one left operand and constants.
  bool is_range = false;
  bool builds = false;  // A call whose results may be wide.
  // It depends on one column of dates or exact numbers, and no value between two of them costs
  // much more than they do.
  bool may_tabulate = false;
  bool is_costly = false;  // Some step of it takes longer than a look-up.
  size_t uses = 0;
  size_t memo = kNone;  // For a node with several uses, where a frame keeps its result.

  bool failed_on_other_rows = false;  // Then it is no longer run on rows that do not need it.
  size_t row_bytes = 0;               // If it builds: of its latest results.
  std::optional<Vector> constant;
  std::shared_ptr<void> call_cache;
  PacedCall pace;
  std::unique_ptr<InList> in_list;
  DictionaryCache by_dictionary;
  RangeTable by_range;
};

class ExprGraph {
 public:
  explicit ExprGraph(std::span<const ColumnId> input) : input_(input.begin(), input.end()) {}

  // The node lives as long as the graph.
  Node* Add(const ExprPtr& expr);
  // As Evaluator::MostRows.
  size_t MostRows(bool has_run) const;

 private:
  Node* Intern(const ExprPtr& expr, std::vector<Node*> arguments, bool is_range = false);
  void Describe(Node& node) const;
  void FuseRanges(std::vector<Node*>& terms);
  Node* Use(Node* node);

  std::vector<ColumnId> input_;
  std::deque<Node> nodes_;
  std::vector<Node*> builders_;
  std::unordered_map<ExprPtr, Node*> by_address_;
  std::unordered_multimap<size_t, Node*> by_hash_;
  size_t memos_ = 0;
};

}  // namespace threescore
