#include "engine/commands/direct_insert.h"

#include <algorithm>

#include "engine/expression/evaluator.h"
#include "engine/planner/expressions/simplify.h"

namespace threescore::commands {
namespace {

// Runs a chain of Project and Filter steps over Values.
class RowMaker {
 public:
  explicit RowMaker(const CommandContext& context)
      : folding_{.parameters = context.parameters,
                 .environment = context.environment,
                 .cancellation = context.cancellation()} {}

  void Run(const Plan& plan) {
    if (const auto* values = plan.As<Values>()) return Read(*values);
    Run(*plan.inputs.front());
    if (const auto* project = plan.As<Project>()) return Compute(*project);
    const ExprPtr predicate = Fold(plan.As<Filter>()->predicate);
    rows_ = rows_.Select(RowFilter(predicate, ids_, folding_.environment).Matches(rows_));
  }

  Batch Take(const std::vector<ColumnId>& columns) const {
    std::vector<size_t> positions;
    positions.reserve(columns.size());
    for (const ColumnId id : columns)
      positions.push_back(std::ranges::find(ids_, id) - ids_.begin());
    return rows_.Project(positions);
  }

 private:
  ExprPtr Fold(const ExprPtr& expr) const {
    return planner::Simplify(expr, folding_, planner::FoldErrors::kRaise);
  }

  void Read(const Values& values) {
    rows_ = Batch(values.rows.size());
    std::vector<Value> cells(values.rows.size());
    for (size_t column = 0; column < values.columns.size(); ++column) {
      for (size_t row = 0; row < cells.size(); ++row) {
        folding_.cancellation.Check();
        cells[row] = EvaluateConstant(Fold(values.rows[row][column]), folding_.environment);
      }
      rows_.AddColumn(Vector::FromValues(values.columns[column].type, cells));
      ids_.push_back(values.columns[column].id);
    }
  }

  void Compute(const Project& project) {
    std::vector<ExprPtr> exprs;
    exprs.reserve(project.exprs.size());
    for (const ExprPtr& expr : project.exprs) exprs.push_back(Fold(expr));
    for (Vector& column : Evaluator(exprs, ids_, folding_.environment).Evaluate(rows_)) {
      rows_.AddColumn(std::move(column));
    }
    for (const Column& column : project.columns) ids_.push_back(column.id);
  }

  const PlannerContext folding_;
  Batch rows_;
  std::vector<ColumnId> ids_;
};

}  // namespace

bool IsDirectInsert(const ast::Statement& statement, const BoundStatement& bound) {
  // A query may have columns that nothing reads, and which so must raise no error.
  const auto* insert = statement.As<ast::Insert>();
  if (insert == nullptr || (insert->source && insert->source->As<ast::Values>() == nullptr)) {
    return false;
  }
  const auto* write = bound.query.root->As<Write>();
  if (write == nullptr || write->deleted || write->inserted) return false;
  const Plan* step = bound.query.root->inputs.front().get();
  while (step->As<Project>() != nullptr || step->As<Filter>() != nullptr) {
    step = step->inputs.front().get();
  }
  const auto* values = step->As<Values>();
  return values != nullptr && values->rows.size() <= kBatchRows;
}

WriteReport InsertDirectly(const BoundStatement& bound, const CommandContext& context) {
  const Write& write = *bound.query.root->As<Write>();
  RowMaker maker(context);
  maker.Run(*bound.query.root->inputs.front());
  const Batch rows = maker.Take(write.sources);
  const Cluster& cluster = context.session.cluster;
  const auto writer = cluster.storage.NewWriter(write.table, cluster.memory);
  writer->Append(rows);
  WriteReport report{.rows = rows.rows()};
  for (const auto& file : writer->Finish()) report.files.push_back(*file);
  return report;
}

}  // namespace threescore::commands
