#include "engine/advisor/usage.h"

#include <unordered_map>

namespace threescore::advisor {
namespace {

// Follows the columns of one plan back to their tables.
class QueryUsage {
 public:
  QueryUsage(const Replay& replay, const Query& plan) : replay_(replay) {
    for (const PlanPtr& shared : plan.shared) Visit(*shared);
    Visit(*plan.root);
  }

  void AddTo(std::vector<TableUsage>& usage, const ReplayedQuery& query) const {
    for (const size_t table : tables_) {
      usage[table].reads += query.runs;
      if (query.writes) usage[table].reads_by_writes += query.runs;
    }
    for (const auto& [column, own] : columns_) {
      ColumnUsage& total = usage[column.table].columns[column.field];
      total.joined += own.joined * query.runs;
      total.grouped += own.grouped * query.runs;
      total.filtered += own.filtered * query.runs;
      if (own.keyed() > 0 && own.filtered == 0) total.keyed_without_filter += query.runs;
      total.partners.insert(own.partners.begin(), own.partners.end());
    }
  }

 private:
  void Visit(const Plan& plan) {
    for (const PlanPtr& input : plan.inputs) Visit(*input);
    std::visit([this](const auto& step) { Note(step); }, plan.step);
  }

  void Note(const Scan& scan) {
    const std::optional<size_t> table = replay_.IndexOf(scan);
    if (!table) return;
    tables_.insert(*table);
    for (size_t i = 0; i < scan.columns.size(); ++i) {
      if (scan.fields[i] < kTupleIdField) origins_[scan.columns[i].id] = {{*table, scan.fields[i]}};
    }
    for (const ExprPtr& term : Conjuncts(scan.filter)) {
      const std::vector<ColumnId> read = ColumnsOf(*term);
      const bool only_drops_nulls =
          term->kind == ExprKind::kNot && term->arguments[0]->kind == ExprKind::kIsNull;
      if (read.size() == 1 && !only_drops_nulls) Mark(read, &ColumnUsage::filtered);
    }
  }
  void Note(const Project& project) {
    for (size_t i = 0; i < project.columns.size(); ++i) {
      const Expr& expr = *project.exprs[i];
      if (expr.kind == ExprKind::kColumn) Inherit(project.columns[i].id, expr.column);
    }
  }
  void Note(const SharedScan& scan) {
    for (size_t i = 0; i < scan.columns.size(); ++i) Inherit(scan.columns[i].id, scan.sources[i]);
  }
  void Note(const Append& append) {
    for (const std::vector<ColumnId>& arm : append.sources) {
      for (size_t i = 0; i < arm.size(); ++i) Inherit(append.columns[i].id, arm[i]);
    }
  }
  void Note(const Join& join) {
    for (const JoinKey& key : join.keys) {
      Mark({key.left, key.right}, &ColumnUsage::joined);
      for (const TableColumn& left : origins_[key.left]) {
        for (const TableColumn& right : origins_[key.right]) {
          if (left.table == right.table) continue;
          columns_[left].partners.insert(right);
          columns_[right].partners.insert(left);
        }
      }
    }
  }
  void Note(const Aggregate& aggregate) {
    Mark(aggregate.keys, &ColumnUsage::grouped);
    for (const AggregateCall& call : aggregate.calls) {
      if (call.distinct) Mark(call.arguments, &ColumnUsage::grouped);
    }
  }
  void Note(const Window& window) { Mark(window.keys, &ColumnUsage::grouped); }
  void Note(const GroupLimit& limit) { Mark(limit.keys, &ColumnUsage::grouped); }
  void Note(const auto& /*step*/) {}

  void Inherit(ColumnId column, ColumnId source) {
    const std::set<TableColumn> origins = origins_[source];
    origins_[column].insert(origins.begin(), origins.end());
  }
  void Mark(const std::vector<ColumnId>& columns, double ColumnUsage::* use) {
    for (const ColumnId column : columns) {
      for (const TableColumn& origin : origins_[column]) columns_[origin].*use = 1;
    }
  }

  const Replay& replay_;
  std::unordered_map<ColumnId, std::set<TableColumn>> origins_;
  std::set<size_t> tables_;
  std::map<TableColumn, ColumnUsage> columns_;
};

}  // namespace

std::vector<TableUsage> MeasureUsage(const Replay& replay, size_t tables) {
  std::vector<TableUsage> usage(tables);
  replay.ForEachQuery([&](const ReplayedQuery& query, const Query& plan) {
    QueryUsage(replay, plan).AddTo(usage, query);
  });
  return usage;
}

}  // namespace threescore::advisor
