// Table locks. They order writers only: a reader has its snapshot and asks for none.
//
// Requests are served in the order of arrival, except that one passes a request which is itself
// waiting for it. The request that would close a cycle of waits fails at once.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "engine/base/cancellation.h"
#include "engine/catalog/catalog.h"

namespace threescore {

// PostgreSQL's eight modes in its order, and others that stand for its locks on rows: those lock
// every row of the table, but let new ones in.
enum class LockMode : uint8_t {
  kAccessShare,
  kRowShare,
  kRowExclusive,  // INSERT and COPY.
  kShareUpdateExclusive,
  kShare,
  kShareRowExclusive,
  kExclusive,
  kAccessExclusive,  // DROP, TRUNCATE and ALTER.
  kShareRows,        // SELECT FOR SHARE.
  kReserveRows,      // SELECT FOR UPDATE.
  kChangeRows,       // UPDATE, DELETE and MERGE.
  kMoveRows,         // A merge of files. It keeps out only other merges.
  kKeepKeys,         // On a table that new rows refer to by a foreign key.
  kChangeKeys,       // On such a table, to delete rows or to change those keys.
};

// A copy of a database has the same oids in it.
constexpr uint64_t TableLockKey(Oid database, Oid table) {
  return uint64_t{database} << 32 | table;
}
// Stands for a name that is about to be taken. `scope` is a schema, or 0 for the name of one.
uint64_t NameLockKey(Oid database, Oid scope, std::string_view name);

struct LockRequest {
  uint64_t table = 0;  // From TableLockKey() or NameLockKey().
  LockMode mode = LockMode::kAccessShare;
};

// Thread safe.
class LockManager {
  struct Waiter;

 public:
  enum class Outcome : uint8_t { kAlreadyHeld, kGranted, kTimedOut, kDeadlock };

  // The locks of one transaction. For one thread at a time.
  class Owner {
   public:
    explicit Owner(LockManager& manager) : manager_(manager) {}
    Owner(const Owner&) = delete;
    Owner& operator=(const Owner&) = delete;
    ~Owner() { KeepFirst(0); }

    // Waits for at most `patience`, if there is one. Throws if it is cancelled meanwhile.
    Outcome Acquire(LockRequest request, std::optional<std::chrono::milliseconds> patience,
                    const Cancellation& cancellation);
    size_t count() const { return held_.size(); }
    // Releases the locks granted since count() was `count`.
    void KeepFirst(size_t count);

   private:
    friend class LockManager;
    LockManager& manager_;
    std::vector<LockRequest> held_;
    Waiter* waiting_ = nullptr;  // Guarded by the manager's mutex.
  };

 private:
  struct Claim {
    Owner* owner;
    LockMode mode;
  };
  struct Table {
    std::vector<Claim> granted, queue;
  };
  enum class Edges : uint8_t { kHolders, kHoldersAndQueue };

  std::vector<const Owner*> BlockersOf(const Owner& waiting, Edges edges) const;
  bool WaitsFor(const Owner& from, const Owner& to, Edges edges) const;
  bool MayProceed(const Owner& waiting) const;
  void GrantWhatIsFree();
  void Withdraw(Owner& waiting);

  std::mutex mutex_;
  std::map<uint64_t, Table> tables_;  // Those with a claim.
  std::vector<Owner*> waiting_;       // In the order of arrival.
};

}  // namespace threescore
