// One line per step, with its inputs indented below it: first the probe side of a join, then the
// side that is built. The shared plans follow the root's.
#include <algorithm>
#include <unordered_map>

#include "engine/functions/registry.h"
#include "engine/planner/draft/steps.h"
#include "engine/planner/explain/expr_text.h"
#include "engine/planner/planner.h"

namespace threescore {
namespace {

// In the order of JoinKind and of MoveKind.
constexpr std::string_view kJoinNames[] = {"Inner", "Left",      "Right",     "Full", "Semi",
                                           "Anti",  "RightSemi", "RightAnti", "Mark", "Single"};
constexpr std::string_view kMoveNames[] = {"ShuffleMove", "BroadcastMove", "TrimMove",
                                           "PartitionMove", "Return"};

void AddItem(std::string& list, const std::string& item, std::string_view separator = ", ") {
  if (!list.empty()) list += separator;
  list += item;
}

std::string Attribute(std::string_view name, const std::string& value) {
  return value.empty() ? "" : fmt::format(" {}=({})", name, value);
}

class StepText {
 public:
  explicit StepText(const Query& query) : exprs_(query) {
    ForEachNode(query, [&](const Plan& plan) {
      if (const auto* join = plan.As<Join>()) {
        for (const JoinKey& key : join->keys) {
          if (key.filter) filter_sources_[*key.filter] = key.right;
        }
      }
    });
  }

  std::string operator()(const Scan& scan) const {
    std::string filters;
    for (const JoinFilterUse& use : scan.join_filters) {
      AddItem(filters,
              exprs_.Name(use.column) + " in " + exprs_.Name(filter_sources_.at(use.filter)));
    }
    std::string index;
    if (scan.lookup) {
      const TableShape& shape = scan.table->shape;
      for (const FieldId id : shape.indexes[scan.lookup->index].fields) {
        AddItem(index, shape.FieldById(id).name);
      }
    }
    return "Scan " + scan.table->shape.name + Attribute("index", index) +
           Attribute("filter", Text(scan.filter)) + Attribute("join_filters", filters);
  }
  std::string operator()(const SystemScan& scan) const { return "SystemScan " + scan.name; }
  std::string operator()(const Values& values) const {
    return fmt::format("Values count={}", values.rows.size());
  }
  std::string operator()(const SharedScan& scan) const {
    return fmt::format("SharedScan {}", scan.index + 1);
  }
  std::string operator()(const WorkScan&) const { return "WorkScan"; }
  std::string operator()(const Recurse& recurse) const {
    return recurse.distinct ? "Recurse distinct" : "Recurse";
  }
  std::string operator()(const Generate& generate) const {
    std::string calls;
    for (const SetCall& call : generate.calls) {
      std::string arguments;
      for (const ExprPtr& argument : call.arguments) AddItem(arguments, Text(argument));
      AddItem(calls,
              fmt::format("{}({})", FunctionRegistry::Get().TableFunctionById(call.function).name,
                          arguments));
    }
    return "Generate " + calls;
  }
  std::string operator()(const Filter& filter) const { return "Filter " + Text(filter.predicate); }
  std::string operator()(const Barrier&) const { return "Barrier"; }
  std::string operator()(const Project& project) const {
    std::string columns;
    for (size_t i = 0; i < project.columns.size(); ++i) {
      AddItem(columns, exprs_.Name(project.columns[i].id) + " := " + Text(project.exprs[i]));
    }
    return "Project " + columns;
  }
  std::string operator()(const Join& join) const {
    std::string keys;
    for (const JoinKey& key : join.keys) {
      const char* symbol = join.null_aware   ? " IN "
                           : key.nulls_equal ? " IS NOT DISTINCT FROM "
                                             : " = ";
      AddItem(keys, exprs_.Name(key.left) + symbol + exprs_.Name(key.right), " AND ");
    }
    std::string searched;
    for (const JoinBound& bound : join.bounds) {
      if (searched != Text(bound.right)) AddItem(searched, Text(bound.right));
    }
    return fmt::format("{}Join", kJoinNames[static_cast<size_t>(join.kind)]) +
           Attribute("on", keys) + Attribute("search", searched) +
           Attribute("condition", Text(join.condition)) + Attribute("test", Text(join.test));
  }
  std::string operator()(const Aggregate& aggregate) const {
    std::string calls;
    for (const AggregateCall& call : aggregate.calls) {
      const std::string order = call.order.empty() ? "" : " ORDER BY " + Order(call.order);
      AddItem(calls,
              CallText(call, (call.distinct ? "DISTINCT " : "") +
                                 (call.arguments.empty() ? "*" : exprs_.Names(call.arguments)) +
                                 order));
    }
    return (aggregate.partial ? "PartialAggregate" : "Aggregate") +
           Attribute("by", exprs_.Names(aggregate.keys)) + Attribute("calls", calls);
  }
  std::string operator()(const Window& window) const {
    std::string calls;
    for (const WindowCall& call : window.calls)
      AddItem(calls, CallText(call, exprs_.Names(call.arguments)));
    return "Window" + Attribute("by", exprs_.Names(window.keys)) +
           Attribute("order", Order(window.order)) + Attribute("calls", calls);
  }
  std::string operator()(const RankFilter& filter) const {
    return "RankFilter" + Attribute("by", exprs_.Names(filter.keys)) +
           Attribute("order", Order({filter.order})) + fmt::format(" first={}", filter.count);
  }
  std::string operator()(const Sort& sort) const {
    return "Sort" + Attribute("by", Order(sort.keys)) +
           (sort.limit ? fmt::format(" first={}", *sort.limit) : "");
  }
  std::string operator()(const Limit& limit) const { return "Limit" + Bounds(limit); }
  std::string operator()(const GroupLimit& limit) const {
    return "GroupLimit" + Attribute("by", exprs_.Names(limit.keys)) +
           Attribute("order", Order(limit.order)) + Bounds(limit);
  }
  std::string operator()(const Append&) const { return "Append"; }
  std::string operator()(const Move& move) const {
    return std::string(kMoveNames[static_cast<size_t>(move.kind)]) +
           Attribute("on", exprs_.Names(move.keys)) + Attribute("merge", Order(move.order));
  }
  std::string operator()(const Write& write) const {
    const std::string& table = write.table->shape.name;
    if (!write.deleted) return "Write " + table;
    return (write.inserted ? "Merge " : write.sources.empty() ? "Delete " : "Update ") + table;
  }

 private:
  std::string Text(const ExprPtr& expr) const { return expr == nullptr ? "" : exprs_.Text(*expr); }

  std::string CallText(const auto& call, const std::string& arguments) const {
    return fmt::format("{} := {}({}){}", exprs_.Name(call.column.id),
                       FunctionRegistry::Get().AggregateById(call.function).name, arguments,
                       call.filter ? " FILTER " + exprs_.Name(*call.filter) : "");
  }
  std::string Bounds(const auto& limit) const {
    return (limit.count ? " count=" + Text(limit.count) : "") +
           (limit.offset ? " offset=" + Text(limit.offset) : "");
  }

  std::string Order(const std::vector<SortKey>& keys) const {
    std::string text;
    for (const SortKey& key : keys) {
      AddItem(text, exprs_.Name(key.column) + (key.descending ? " DESC" : ""));
      if (key.nulls_first != key.descending)
        text += key.nulls_first ? " NULLS FIRST" : " NULLS LAST";
    }
    return text;
  }

  planner::ExprText exprs_;
  std::unordered_map<uint32_t, ColumnId> filter_sources_;
};

// In hundreds of rows handled: before the first row comes out, and in all.
struct Cost {
  double startup = 0, total = 0;
};

int Width(const Plan& plan) {
  constexpr int kVariableWidth = 32;
  int width = 0;
  for (const Column& column : plan.output) {
    const int length = InfoOf(column.type.id).length;
    width += length > 0 ? length : kVariableWidth;
  }
  return width;
}

class Explainer {
 public:
  Explainer(const Query& query, std::span<const NodeCounts> counts, bool costs)
      : text_(query), counts_(counts), costs_(costs) {}

  // Nodes must come in the order of their numbers.
  Cost Add(const Plan& plan, size_t depth, std::vector<std::string>& lines) {
    const size_t number = next_number_++, line = lines.size();
    lines.push_back(std::string(2 * depth, ' ') + std::visit(text_, plan.step));
    Cost cost;
    for (size_t i = 0; i < plan.inputs.size(); ++i) {
      const Cost input = Add(*plan.inputs[i], depth + 1, lines);
      const bool waits = plan.As<Aggregate>() || plan.As<Sort>() || plan.As<GroupLimit>() ||
                         plan.As<Window>() || (plan.As<Join>() && i == 1);
      cost.startup += waits ? input.total : input.startup;
      cost.total += input.total;
    }
    cost.total += plan.estimated_rows / 100;
    if (costs_) {
      lines[line] += fmt::format("  (cost={:.2f}..{:.2f} rows={:.0f} width={})", cost.startup,
                                 cost.total, plan.estimated_rows, Width(plan));
    }
    if (number < counts_.size()) {
      const NodeCounts& counts = counts_[number];
      lines[line] += fmt::format(
          " (actual rows={}{})", counts.rows,
          counts.moved_bytes > 0 ? fmt::format(" moved_bytes={}", counts.moved_bytes) : "");
    }
    return cost;
  }

 private:
  StepText text_;
  std::span<const NodeCounts> counts_;
  bool costs_;
  size_t next_number_ = 0;
};

}  // namespace

std::vector<std::string> ExplainPlan(const Query& physical, std::span<const NodeCounts> counts,
                                     bool costs) {
  Explainer explainer(physical, counts, costs);
  std::vector<std::string> shared, lines;
  for (size_t i = 0; i < physical.shared.size(); ++i) {
    shared.push_back(fmt::format("Shared {}", i + 1));
    explainer.Add(*physical.shared[i], 1, shared);
  }
  explainer.Add(*physical.root, 0, lines);
  lines.insert(lines.end(), shared.begin(), shared.end());
  return lines;
}

}  // namespace threescore
