// A Storage over files in memory, which tests can look at, damage and make fail.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "engine/storage/file_store.h"
#include "engine/storage/storage.h"
#include "engine/vector/transform.h"

namespace threescore {

class MemoryStore final : public FileStore {
 public:
  void Write(const std::string& name, std::span<const std::string> pieces) override {
    const std::lock_guard lock(mutex_);
    std::string& file = files[name];
    if (files.size() > most_files) throw SqlError(SqlState::kDiskFull, "disk is full");
    for (const std::string& piece : pieces) file += piece;
  }
  size_t Read(const std::string& name, uint64_t offset, std::span<char> out) override {
    const std::lock_guard lock(mutex_);
    ++reads;
    const std::string& file = files.at(name);
    return offset > file.size() ? 0 : file.copy(out.data(), out.size(), offset);
  }
  void Remove(const std::string& name) override {
    const std::lock_guard lock(mutex_);
    files.erase(name);
  }
  std::vector<std::string> List() override {
    const std::lock_guard lock(mutex_);
    std::vector<std::string> names;
    names.reserve(files.size());
    for (const auto& file : files) names.push_back(file.first);
    return names;
  }

  std::map<std::string, std::string> files;
  size_t most_files = SIZE_MAX;
  std::atomic<size_t> reads = 0;

 private:
  std::mutex mutex_;
};

using TablePtr = std::shared_ptr<const TableVersion>;

// The fields are named a, b, c and so on. A hashed table is hashed on a.
inline TablePtr MakeTable(const std::vector<Type>& types, DistributionKind distribution,
                          Oid oid = 1) {
  TableShape shape{.oid = oid, .name = "t", .distribution = distribution};
  for (const Type& type : types) {
    const auto id = static_cast<FieldId>(shape.fields.size() + 1);
    shape.fields.push_back({id, std::string(1, static_cast<char>('a' + id - 1)), type});
  }
  if (distribution == DistributionKind::kHash) shape.hash_keys = {1};
  return std::make_shared<TableVersion>(TableVersion{std::move(shape)});
}

inline TablePtr WithFiles(const TablePtr& table, const FileList& files) {
  auto next = std::make_shared<TableVersion>(*table);
  next->files.insert(next->files.end(), files.begin(), files.end());
  return next;
}

template <typename ValueOf>
Vector MakeIntegers(size_t rows, const ValueOf& value_of) {
  Vector integers = Vector::Allocate(Layout::kInt64, rows);
  for (size_t row = 0; row < rows; ++row) integers.mutable_values<int64_t>()[row] = value_of(row);
  return integers;
}

struct TestStorage {
  explicit TestStorage(size_t limit_bytes = size_t{1} << 30) : memory(limit_bytes) { Restart(); }

  void Restart() { storage.emplace(store, memory, inline_bytes); }

  TablePtr Insert(const TablePtr& table, const std::vector<Vector>& columns) {
    const Batch all(columns.front().size, columns);
    const auto writer = storage->NewWriter(table, memory);
    for (size_t first = 0; first < all.rows(); first += kBatchRows) {
      writer->Append(all.Slice(first, std::min(kBatchRows, all.rows() - first)));
    }
    return WithFiles(table, writer->Finish());
  }

  // File after file, each in the order of its rows.
  Vector Scan(const TablePtr& table, const Field& field) {
    std::vector<Vector> blocks;
    for (const auto& file : table->files) {
      const auto open = storage->Open(*file);
      for (size_t block = 0; block <= open->zones().back().block; ++block) {
        blocks.push_back(open->Read(block, field));
      }
    }
    return Concatenate(field.type, blocks);
  }

  MemoryAccount memory;
  size_t inline_bytes = 0;
  std::shared_ptr<MemoryStore> store = std::make_shared<MemoryStore>();
  std::optional<Storage> storage;
};

// The error that the action throws, or one with the state 00000.
template <typename Action>
SqlError ErrorOf(const Action& action) {
  try {
    action();
  } catch (const SqlError& error) {
    return error;
  }
  return {SqlState::kSuccessfulCompletion, "no error"};
}

}  // namespace threescore
