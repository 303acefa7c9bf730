#pragma once

#include <memory>
#include <vector>

#include "engine/catalog/change.h"

namespace threescore {

class CatalogStore;

// A private list of changes over the committed catalog. It takes no locks:
// a conflict is found when the list is applied to a later version. After Commit() or Rollback() it
// is the next transaction. Not thread safe.
class Transaction {
 public:
  explicit Transaction(CatalogStore& store) : store_(store) {}
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { Rollback(); }

  // The latest committed version with this transaction's changes. Throws if they conflict.
  std::shared_ptr<const Catalog> Snapshot();
  // For REPEATABLE READ: from now on, what others commit stays unseen.
  void Freeze();
  bool frozen() const { return frozen_; }
  // If it throws, the transaction is as before.
  void Add(Change change);

  // If it throws, the transaction has been rolled back.
  void Commit();
  void Rollback();

 private:
  CatalogStore& store_;
  std::vector<Change> changes_;
  std::shared_ptr<const Catalog> base_, current_;  // Without and with the changes, if any.
  bool frozen_ = false;
};

}  // namespace threescore
