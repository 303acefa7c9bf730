#include "engine/execution/operators/generate.h"

#include <algorithm>
#include <deque>

#include "engine/expression/evaluator.h"
#include "engine/functions/registry.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"

namespace threescore {
namespace {

// One call, and its place in the rows that it gives for the batch in hand.
class CallCursor {
 public:
  static constexpr uint32_t kEnded = UINT32_MAX;

  CallCursor(const SetCall& call, std::span<const ColumnId> input, const Environment& environment)
      : function_(FunctionRegistry::Get().TableFunctionById(call.function)),
        type_(call.column.type),
        environment_(environment),
        evaluator_(call.arguments, input, environment) {
    for (const ExprPtr& argument : call.arguments) types_.push_back(argument->type);
  }

  void Start(const Batch& batch) {
    generator_.reset();
    arguments_ = evaluator_.Evaluate(batch);
    nulls_ = nullptr;
    for (Vector& argument : arguments_) {
      if (argument.dictionary != nullptr) argument = Flatten(argument);
      if (!function_.strict || argument.nulls == nullptr) continue;
      nulls_ = OrMasks(nulls_, Expand(argument).nulls, batch.rows());
    }
    call_.emplace(
        Call{arguments_, types_, type_, batch.rows(), nulls_.get(), environment_, cache_});
    generator_ = function_.start(*call_);
  }

  std::optional<GeneratedRows> NextRows() {
    std::optional<GeneratedRows> rows = generator_ ? generator_->Next() : std::nullopt;
    if (!rows) generator_.reset();
    return rows;
  }

  // The rest is for calls that run in step. Returns false if there are no more rows.
  bool Refill() {
    if (!rows_ || used_up()) {
      rows_ = NextRows();
      next_ = 0;
    }
    return rows_.has_value();
  }
  bool used_up() const { return rows_ && next_ == rows_->sources.size(); }
  // The input row that its next value is for.
  uint32_t source() const { return rows_ ? rows_->sources.rows()[next_] : kEnded; }
  uint32_t Advance() { return next_++; }
  Vector ValuesAt(const Selection& places, const Mask& padded) const {
    if (!rows_) return Vector::Constant(type_, Value(), places.size());
    Vector values = Expand(Take(rows_->values, places));
    if (CountSet(padded.get(), places.size()) > 0) {
      values.nulls = OrMasks(values.nulls, padded, places.size());
    }
    return values;
  }

 private:
  const TableFunction& function_;
  const Type& type_;
  const Environment& environment_;
  Evaluator evaluator_;
  std::vector<Type> types_;
  std::shared_ptr<void> cache_;
  std::vector<Vector> arguments_;
  Mask nulls_;
  std::optional<Call> call_;
  std::unique_ptr<RowGenerator> generator_;
  std::optional<GeneratedRows> rows_;
  uint32_t next_ = 0;
};

class GenerateOperator final : public Operator {
 public:
  GenerateOperator(const Generate& step, std::span<const ColumnId> input,
                   const Environment& environment)
      : numbers_rows_(step.ordinality.has_value()) {
    for (const SetCall& call : step.calls) cursors_.emplace_back(call, input, environment);
  }

  void Consume(Batch batch) override {
    input_ = std::move(batch);
    for (CallCursor& cursor : cursors_) cursor.Start(input_);
    last_source_ = CallCursor::kEnded;
  }

  std::optional<Batch> Produce() override {
    if (cursors_.size() > 1) return ProduceInStep();
    std::optional<GeneratedRows> rows = cursors_[0].NextRows();
    if (!rows) return std::nullopt;
    return Output(rows->sources, {std::move(rows->values)});
  }

 private:
  // Stops where one of the calls must be asked for more.
  std::optional<Batch> ProduceInStep() {
    bool any = false;
    for (CallCursor& cursor : cursors_) any |= cursor.Refill();
    if (!any) return std::nullopt;
    const auto sources = AllocateArray<uint32_t>(kBatchRows);
    std::vector<std::shared_ptr<uint32_t>> places;
    std::vector<Mask> padded;
    for (size_t i = 0; i < cursors_.size(); ++i) {
      places.push_back(AllocateArray<uint32_t>(kBatchRows));
      padded.push_back(AllocateArray<uint8_t>(kBatchRows));
    }
    size_t count = 0;
    for (bool used_up = false; !used_up && count < kBatchRows; ++count) {
      uint32_t source = CallCursor::kEnded;
      for (const CallCursor& cursor : cursors_) source = std::min(source, cursor.source());
      sources.get()[count] = source;
      for (size_t i = 0; i < cursors_.size(); ++i) {
        const bool has_value = cursors_[i].source() == source;
        padded[i].get()[count] = has_value ? 0 : 1;
        places[i].get()[count] = has_value ? cursors_[i].Advance() : 0;
        used_up |= cursors_[i].used_up();
      }
    }
    std::vector<Vector> columns;
    columns.reserve(cursors_.size());
    for (size_t i = 0; i < cursors_.size(); ++i) {
      columns.push_back(cursors_[i].ValuesAt({places[i], count}, padded[i]));
    }
    return Output({sources, count}, std::move(columns));
  }

  Batch Output(const Selection& sources, std::vector<Vector> columns) {
    Batch output = input_.Select(sources);
    for (Vector& column : columns) output.AddColumn(std::move(column));
    if (numbers_rows_) output.AddColumn(Ordinals(sources));
    return output;
  }

  Vector Ordinals(const Selection& sources) {
    Vector ordinals = Vector::Allocate(Layout::kInt64, sources.size());
    ordinals.bounds = {1, last_ordinal_ + static_cast<int64_t>(sources.size())};
    auto* out = ordinals.mutable_values<int64_t>();
    for (const uint32_t source : std::span(sources.rows(), sources.size())) {
      *out++ = last_ordinal_ = source == last_source_ ? last_ordinal_ + 1 : 1;
      last_source_ = source;
    }
    return ordinals;
  }

  const bool numbers_rows_;
  std::deque<CallCursor> cursors_;
  Batch input_;
  uint32_t last_source_ = CallCursor::kEnded;
  int64_t last_ordinal_ = 0;
};

}  // namespace

void AddGenerate(const Generate& generate, Stream& stream, NodeContext& context) {
  std::vector<Column> columns = stream.columns();
  for (const SetCall& call : generate.calls) columns.push_back(call.column);
  if (generate.ordinality) columns.push_back(*generate.ordinality);
  stream.Then(
      [&, input = stream.ids()](const DriverState&) {
        return std::make_unique<GenerateOperator>(generate, input, context.environment);
      },
      std::move(columns));
}

}  // namespace threescore
