#include "engine/execution/operators/simple_steps.h"

#include <numeric>

#include "engine/execution/row_buffer.h"
#include "engine/expression/evaluator.h"
#include "engine/functions/registry.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

class FilterOperator final : public MappingOperator {
 public:
  explicit FilterOperator(RowFilter filter) : filter_(std::move(filter)) {}

 private:
  Batch Map(Batch batch) override {
    const Selection kept = filter_.Matches(batch);
    if (kept.size() == batch.rows()) return batch;
    return kept.size() == 0 ? Batch() : batch.Select(kept);
  }

  RowFilter filter_;
};

class ProjectOperator final : public MappingOperator {
 public:
  explicit ProjectOperator(Evaluator evaluator) : evaluator_(std::move(evaluator)) {}

 private:
  Batch Map(Batch batch) override {
    for (Vector& column : evaluator_.Evaluate(batch)) batch.AddColumn(std::move(column));
    return batch;
  }

  Evaluator evaluator_;
};

class GenerateOperator final : public Operator {
 public:
  GenerateOperator(const Generate& step, std::span<const ColumnId> input,
                   const Environment& environment)
      : step_(step),
        function_(FunctionRegistry::Get().TableFunctionById(step.function)),
        environment_(environment),
        evaluator_(step.arguments, input, environment) {}

  void Consume(Batch batch) override {
    arguments_ = evaluator_.Evaluate(batch);
    input_ = std::move(batch);
    row_ = 0;
  }

  std::optional<Batch> Produce() override {
    if (row_ == input_.rows()) return std::nullopt;
    const auto input_rows = AllocateArray<uint32_t>(kBatchRows);
    Vector ordinals = Vector::Allocate(Layout::kInt64, step_.ordinality ? kBatchRows : 0);
    std::vector<Vector> pieces;
    size_t rows = 0;
    while (rows < kBatchRows && row_ < input_.rows()) {
      if (!generator_) StartRow();
      std::optional<Vector> piece = generator_ ? generator_->Next(kBatchRows - rows) : std::nullopt;
      if (!piece) {
        generator_.reset();
        ++row_;
        continue;
      }
      std::fill_n(input_rows.get() + rows, piece->size, row_);
      if (step_.ordinality) {
        int64_t* out = ordinals.mutable_values<int64_t>() + rows;
        std::iota(out, out + piece->size, generated_ + 1);
      }
      generated_ += static_cast<int64_t>(piece->size);
      rows += piece->size;
      pieces.push_back(std::move(*piece));
    }
    if (rows == 0) return Batch();
    Batch output = input_.Select(Selection(input_rows, rows));
    output.AddColumn(pieces.size() == 1 ? std::move(pieces[0])
                                        : Concatenate(step_.column.type, pieces));
    if (step_.ordinality) output.AddColumn(Slice(ordinals, 0, rows));
    return output;
  }

 private:
  void StartRow() {
    std::vector<Value> values;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (arguments_[i].IsNull(row_)) return;
      values.push_back(arguments_[i].ValueAt(step_.arguments[i]->type, row_));
    }
    generator_ = function_.start(values, step_.column.type, environment_);
    generated_ = 0;
  }

  const Generate& step_;
  const TableFunction& function_;
  const Environment& environment_;
  Evaluator evaluator_;
  Batch input_;
  std::vector<Vector> arguments_;
  size_t row_ = 0;
  std::unique_ptr<RowGenerator> generator_;
  int64_t generated_ = 0;
};

Batch EvaluateValues(const Values& values, const NodeContext& context) {
  Batch batch(values.rows.size());
  std::vector<Value> cells(values.rows.size());
  for (size_t column = 0; column < values.columns.size(); ++column) {
    for (size_t row = 0; row < cells.size(); ++row) {
      context.runner.CheckRunning();
      const ExprPtr& expr = values.rows[row][column];
      cells[row] = expr->kind == ExprKind::kConstant ? expr->value
                                                     : EvaluateConstant(expr, context.environment);
    }
    batch.AddColumn(Vector::FromValues(values.columns[column].type, cells));
  }
  return batch;
}

}  // namespace

Stream ReadValues(const Values& values, NodeContext& context) {
  return {MakeBatchSource([&] { return std::vector{EvaluateValues(values, context)}; }),
          values.columns, true};
}

Stream ReadSystemTable(const SystemScan& scan, NodeContext& context) {
  const Batch rows = context.statement.read_system_table(scan.table).Project(scan.positions);
  return {MakeBatchSource([rows] { return std::vector{rows}; }), scan.columns, true};
}

void AddFilter(const Filter& filter, Stream& stream, NodeContext& context) {
  stream.Then([&, input = stream.ids()](const DriverState&) {
    return std::make_unique<FilterOperator>(
        RowFilter(filter.predicate, input, context.environment));
  });
}

void AddProject(const Project& project, Stream& stream, NodeContext& context) {
  if (project.columns.empty()) return;
  std::vector<Column> columns = stream.columns();
  for (size_t i = 0; i < project.columns.size(); ++i) {
    columns.push_back(project.columns[i]);
    const Expr& expr = *project.exprs[i];
    if (expr.kind == ExprKind::kColumn) stream.AddAlias(expr.column, project.columns[i].id);
  }
  stream.Then(
      [&, input = stream.ids()](const DriverState&) {
        return std::make_unique<ProjectOperator>(
            Evaluator(project.exprs, input, context.environment));
      },
      std::move(columns));
}

void AddGenerate(const Generate& generate, Stream& stream, NodeContext& context) {
  std::vector<Column> columns = stream.columns();
  columns.push_back(generate.column);
  if (generate.ordinality) columns.push_back(*generate.ordinality);
  stream.Then(
      [&, input = stream.ids()](const DriverState&) {
        return std::make_unique<GenerateOperator>(generate, input, context.environment);
      },
      std::move(columns));
}

}  // namespace threescore
