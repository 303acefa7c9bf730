#include "engine/catalog/transaction.h"

#include <absl/cleanup/cleanup.h>

#include "engine/catalog/catalog_store.h"

namespace threescore {
namespace {

// Keeps the list short, and so a rebase cheap, through a long run of inserts.
bool MergeIntoEarlier(const Change& change, std::vector<Change>& changes) {
  const auto* added = std::get_if<change::AddFiles>(&change);
  if (added == nullptr) return false;
  for (auto it = changes.rbegin(); it != changes.rend(); ++it) {
    auto* earlier = std::get_if<change::AddFiles>(&*it);
    if (earlier == nullptr) return false;
    if (earlier->table != added->table) continue;
    earlier->files.insert(earlier->files.end(), added->files.begin(), added->files.end());
    return true;
  }
  return false;
}

}  // namespace

std::shared_ptr<const Catalog> Transaction::Snapshot() {
  if (frozen_) return current_;
  std::shared_ptr<const Catalog> latest = store_.Snapshot();
  if (changes_.empty()) return latest;
  if (latest != base_) {
    auto rebased = std::make_shared<Catalog>(*latest);
    FileList retired;
    for (const Change& change : changes_) ApplyChange(change, *rebased, retired);
    base_ = std::move(latest);
    current_ = std::move(rebased);
  }
  return current_;
}

void Transaction::Freeze() {
  current_ = Snapshot();
  frozen_ = true;
}

void Transaction::Add(Change change) {
  const std::shared_ptr<const Catalog> before = Snapshot();
  auto after = std::make_shared<Catalog>(*before);
  FileList retired;
  ApplyChange(change, *after, retired);
  if (changes_.empty()) base_ = before;
  if (!MergeIntoEarlier(change, changes_)) changes_.push_back(std::move(change));
  current_ = std::move(after);
}

void Transaction::Commit() {
  const absl::Cleanup end = [this] { Rollback(); };
  if (!changes_.empty()) store_.Commit(changes_);
}

void Transaction::Rollback() {
  changes_.clear();
  frozen_ = false;
  base_.reset();
  current_.reset();
  store_.files().Collect();
}

}  // namespace threescore
