#include "engine/execution/grouping/keyed_operator.h"

#include <utility>

#include "engine/execution/slicing_operator.h"
#include "engine/execution/stream.h"
#include "engine/storage/consecutive_ids.h"
#include "engine/vector/batch_width.h"
#include "engine/vector/masks.h"
#include "engine/vector/transform.h"
#include "engine/vector/vectorize.h"

namespace threescore {
namespace {

constexpr size_t kOverflowParts = 20;
// About what a table takes for one field of a key, while it grows.
constexpr size_t kBytesPerKeyField = 16;

class SliceRows final : public SlicingOperator {
 public:
  explicit SliceRows(size_t rows) : rows_(rows) {}

 private:
  size_t MostRows(const Batch& /*input*/) override { return rows_; }
  Batch Map(Batch slice) override { return slice; }

  size_t rows_;
};

}  // namespace

void SliceForManyKeys(Stream& stream, size_t keys) {
  const size_t rows = RowsPerBatch(keys * kBytesPerKeyField);
  if (rows == kBatchRows) return;
  stream.Then([rows](const DriverState&) { return std::make_unique<SliceRows>(rows); });
}

KeyedShape::KeyedShape(std::vector<Type> types, std::vector<size_t> keys)
    : types(std::move(types)), keys(std::move(keys)) {
  for (const size_t key : this->keys) key_types.push_back(this->types[key]);
}

KeyedOperator::KeyedOperator(const KeyedShape& shape, const NodeContext& context)
    : shape_(shape),
      context_(context),
      table_(shape.key_types, shape.expected_keys),
      pace_(shape.expected_rows, shape.expected_keys, shape.may_pass),
      memory_(context.memory) {}

size_t KeyedOperator::BytesWith(size_t more_rows) const {
  return (shape_.keys.empty() ? 0 : table_.PeakBytes(more_rows)) + StateBytes();
}

bool KeyedOperator::HasRoomFor(size_t bytes) const {
  return bytes <= memory_.bytes() || !memory_.ShouldSpill(bytes - memory_.bytes());
}

void KeyedOperator::Reserve(size_t bytes) {
  if (bytes > memory_.bytes()) memory_.Resize(bytes);
}

void KeyedOperator::Consume(Batch batch) {
  if (pace_.Passes()) return PassOn(batch);
  if (!overflow_) {
    const size_t bytes = BytesWith(batch.rows());
    // A table takes its first batch whatever the room, so that each round gets somewhere.
    const bool must_take =
        shape_.keys.empty() || shape_.partial ||
        (table_.size() == 0 && (level_ > 0 || context_.memory.budget_bytes() > 0));
    if (must_take || (table_.size() < kMostUnspilledRows && HasRoomFor(bytes))) {
      Reserve(bytes);
      Insert(batch);
    } else {
      table_.Seal();
      overflow_.emplace(shape_.types, RouteByHash(shape_.keys, shape_.key_types, level_),
                        kOverflowParts, context_);
    }
  }
  if (overflow_) UpdateKnownKeys(batch);
  if (!shape_.partial) {
    if (!HasRoomFor(BytesWith(0))) SpillStates();
    Reserve(BytesWith(0));
  } else if (pace_.IsFull(batch.rows(), table_) || !HasRoomFor(BytesWith(kBatchRows))) {
    Flush();
  }
}

void KeyedOperator::Insert(const Batch& batch) {
  if (!shape_.keys.empty())
    return Update(batch, table_.Insert(ColumnsAt(batch, shape_.keys), batch.rows()));
  KeyTable::Inserted groups{Vector::Constant(TypeId::kInt4, Value(int64_t{0}), batch.rows())};
  if (std::exchange(untabled_groups_, 1) == 0) groups.new_keys = {std::make_shared<uint32_t>(0), 1};
  Update(batch, groups);
}

void KeyedOperator::PassOn(const Batch& batch) {
  const size_t rows = untabled_groups_ = batch.rows();
  Update(batch, {ConvertWidth(ConsecutiveIds(0, rows), Layout::kInt32),
                 Selection::FromMask(FilledMask(rows, true), rows)});
  Reserve(BytesWith(0));
  Flush();
}

void KeyedOperator::UpdateKnownKeys(const Batch& batch) {
  const size_t rows = batch.rows();
  const Vector ids = table_.Find(ColumnsAt(batch, shape_.keys), rows, finder_);
  const Mask found = AllocateArray<uint8_t>(rows);
  ForEachRow(rows,
             [in = ids.values<int32_t>(), out = found.get()](size_t i) { out[i] = in[i] >= 0; });
  const Selection known = Selection::FromMask(found, rows);
  if (known.size() < rows)
    overflow_->Add(batch.Select(Selection::FromMask(NotMask(found.get(), rows), rows)));
  if (known.size() > 0) Update(batch.Select(known), {Take(ids, known)});
}

void KeyedOperator::EndDistribution() {
  if (shape_.by_distribution && !shape_.keys.empty()) Flush();
}

void KeyedOperator::EndInput() { Flush(); }

void KeyedOperator::Flush() {
  if (group_count() > 0) {
    EndGroups();
    if (std::exchange(untabled_groups_, 0) == 0) table_.Clear();
    pace_.Restart();
  }
  if (overflow_) {
    for (RowPart& rows : overflow_->Finish()) {
      if (!rows.empty()) waiting_.push_back({level_ + 1, std::move(rows)});
    }
    overflow_.reset();
    finder_.clear();
  }
  reader_.reset();
  level_ = 0;
}

std::optional<Batch> KeyedOperator::Produce() {
  if (std::optional<Batch> output = Output()) return output;
  if (!reader_) {
    if (waiting_.empty()) return std::nullopt;
    level_ = waiting_.back().level;
    reader_.emplace(shape_.types, std::move(waiting_.back().rows));
    waiting_.pop_back();
  }
  std::optional<Batch> rows = reader_->Next();
  rows ? Consume(std::move(*rows)) : Flush();
  return Batch();
}

void FirstOfKey::Update(const Batch& rows, const KeyTable::Inserted& groups) {
  if (groups.new_keys.size() == 0) return;
  output_ = groups.new_keys.size() == rows.rows() ? rows : rows.Select(groups.new_keys);
}

}  // namespace threescore
