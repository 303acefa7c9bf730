// An operator that keeps some state for each distinct key, in a table that no other thread sees.
//
// When the table has no room to grow it takes no more keys. Rows of the keys that it has go on as
// before, and the others are written to disk in parts by a hash of their keys. Once the input has
// ended and the table's groups are done, each part is taken as a new input, and may overflow in
// turn. So a group is never in two tables, and gets its rows in their order.
#pragma once

#include <optional>
#include <vector>

#include "engine/execution/grouping/partial_pace.h"
#include "engine/execution/keys/key_table.h"
#include "engine/execution/node_context.h"
#include "engine/execution/shuffle/parts.h"

namespace threescore {

class Stream;

// A table takes a batch whole, and its first whatever the room, so hundreds of keys need small
// ones.
void SliceForManyKeys(Stream& stream, size_t keys);

struct KeyedShape {
  KeyedShape(std::vector<Type> types, std::vector<size_t> keys);

  std::vector<Type> types;  // Of the input.
  std::vector<size_t> keys;
  std::vector<Type> key_types;
  double expected_rows = 0, expected_keys = 0;
  bool by_distribution = true;  // The groups end with each distribution.
  bool partial = false;         // They may end at any time, so they do when there is no room.
  bool may_pass = false;        // For PartialPace.
};

class KeyedOperator : public Operator {
 public:
  void Consume(Batch batch) final;
  void EndDistribution() final;
  void EndInput() override;
  std::optional<Batch> Produce() final;

 protected:
  // Both must outlive it.
  KeyedOperator(const KeyedShape& shape, const NodeContext& context);

  // With no keys, all rows are in group 0, and its number is a constant.
  size_t group_count() const { return table_.size() + untabled_groups_; }

 private:
  struct Overflow {
    size_t level;
    RowPart rows;
  };

  virtual void Update(const Batch& rows, const KeyTable::Inserted& groups) = 0;
  // The next groups are numbered from 0 again. Not called if there are none.
  virtual void EndGroups() {}
  // As Produce.
  virtual std::optional<Batch> Output() = 0;
  // What to keep charged for the states, so that they can grow and end.
  virtual size_t StateBytes() const { return 0; }
  // Called if the states of a full table still grow, and there is no room for that.
  virtual void SpillStates() {}

  size_t BytesWith(size_t more_rows) const;
  bool HasRoomFor(size_t bytes) const;
  void Reserve(size_t bytes);
  void Insert(const Batch& batch);
  void PassOn(const Batch& batch);
  void UpdateKnownKeys(const Batch& batch);
  void Flush();

  const KeyedShape& shape_;
  const NodeContext& context_;
  KeyTable table_;
  size_t untabled_groups_ = 0;  // The one without keys, or rows that are passed on.
  PartialPace pace_;
  MemoryReservation memory_;  // Never shrinks, as the table and the states keep their room.

  size_t level_ = 0;                    // How often the rows in hand have overflowed.
  std::optional<PartWriter> overflow_;  // Set while the table is full.
  KeyTable::Finder finder_;
  std::vector<Overflow> waiting_;
  std::optional<PartReader> reader_;
};

// Keeps the first row of each key.
class FirstOfKey final : public KeyedOperator {
 public:
  FirstOfKey(const KeyedShape& shape, const NodeContext& context) : KeyedOperator(shape, context) {}

 private:
  void Update(const Batch& rows, const KeyTable::Inserted& groups) override;
  std::optional<Batch> Output() override { return std::exchange(output_, std::nullopt); }

  std::optional<Batch> output_;
};

}  // namespace threescore
