// A warehouse that keeps small writes inline, over a file store that can be made to fail.
#pragma once

#include <atomic>
#include <functional>
#include <thread>
#include <utility>

#include "engine/storage/file_store.h"
#include "engine/storage/storage.h"
#include "tests/unit/session/session_fixture.h"

namespace threescore {

class FaultyStore final : public FileStore {
 public:
  enum class Fault : uint8_t { kNone, kFullDisk, kFailedWrite, kFailedSync };

  explicit FaultyStore(const std::string& path) : real_(OpenDirectoryStore(path)) {}

  // A failed write leaves a part of the file. After a failed sync, its bytes have not arrived.
  void Write(const std::string& name, std::span<const std::string> pieces) override {
    if (before_next_write) std::exchange(before_next_write, nullptr)();
    const Fault now = fault;
    if (now == Fault::kNone) return real_->Write(name, pieces);
    std::vector<std::string> left(pieces.begin(), pieces.end());
    if (now != Fault::kFailedSync) left.resize(left.size() / 2);
    for (std::string& piece : left) piece.assign(piece.size(), '\0');
    real_->Write(name, left);
    throw SqlError(now == Fault::kFullDisk ? SqlState::kDiskFull : SqlState::kIoError,
                   "could not write to file \"{}\"", name);
  }
  size_t Read(const std::string& name, uint64_t offset, std::span<char> out) override {
    return real_->Read(name, offset, out);
  }
  void Remove(const std::string& name) override {
    if (fails_to_remove) throw SqlError(SqlState::kIoError, "could not remove \"{}\"", name);
    real_->Remove(name);
  }
  std::vector<std::string> List() override { return real_->List(); }

  std::atomic<Fault> fault = Fault::kNone;
  std::atomic<bool> fails_to_remove = false;
  std::function<void()> before_next_write;  // Not for use beside other threads.

 private:
  std::shared_ptr<FileStore> real_;
};

class UpkeepTest : public SessionTest {
 protected:
  UpkeepTest() {
    options_.inline_bytes = WarehouseOptions().inline_bytes;
    options_.file_store = store_;
    Restart();
  }
  ~UpkeepTest() override {
    client_.reset();
    warehouse_.reset();
  }

  void StartBackgroundMerges() {
    options_.log_upkeep_error = [this](std::string_view) { ++upkeep_errors_; };
    Restart();
  }
  // Adds `rows` rows from `first` on to a table (a int, b text), too many bytes to be inline.
  std::string Load(std::string_view table, int first, int rows = 1000) {
    return Sql(fmt::format("INSERT INTO {} SELECT n, md5(n::text) FROM generate_series({}, {}) n",
                           table, first, first + rows - 1));
  }
  // The test's own time limit ends a wait in vain.
  static void Await(const std::function<bool()>& condition) {
    while (!condition()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }

  std::shared_ptr<FaultyStore> store_ = std::make_shared<FaultyStore>(directory_.path() / "files");
  std::atomic<int> upkeep_errors_ = 0;
};

}  // namespace threescore
