#include "engine/catalog/lock_manager.h"

#include <absl/hash/hash.h>

#include <algorithm>
#include <condition_variable>
#include <string_view>
#include <unordered_set>

namespace threescore {
namespace {

// A Cancellation wakes nobody.
constexpr std::chrono::milliseconds kPollInterval{20};

// Rows and columns are in the order of LockMode.
constexpr std::string_view kConflicts[] = {
    ".......x......",  // kAccessShare
    "......xx......",  // kRowShare
    "....xxxx......",  // kRowExclusive
    "...xxxxx......",  // kShareUpdateExclusive
    "..xx.xxx..x...",  // kShare
    "..xxxxxx..x...",  // kShareRowExclusive
    ".xxxxxxxxxx.xx",  // kExclusive
    "xxxxxxxxxxx.xx",  // kAccessExclusive
    "......xx.xx...",  // kShareRows
    "......xxxxx...",  // kReserveRows
    "....xxxxxxx...",  // kChangeRows
    "...........x..",  // kMoveRows
    "......xx.....x",  // kKeepKeys
    "......xx....x.",  // kChangeKeys
};

bool Conflict(LockMode a, LockMode b) {
  return kConflicts[static_cast<size_t>(a)][static_cast<size_t>(b)] == 'x';
}

}  // namespace

uint64_t NameLockKey(Oid database, Oid scope, std::string_view name) {
  return absl::HashOf(database, scope, std::string(name)) | uint64_t{1} << 63;
}

struct LockManager::Waiter {
  LockRequest request;
  std::condition_variable granted;
};

LockManager::Outcome LockManager::Owner::Acquire(LockRequest request,
                                                 std::optional<std::chrono::milliseconds> patience,
                                                 const Cancellation& cancellation) {
  using Clock = std::chrono::steady_clock;
  std::unique_lock lock(manager_.mutex_);
  Table& table = manager_.tables_[request.table];
  for (const Claim& claim : table.granted) {
    if (claim.owner == this && claim.mode == request.mode) return Outcome::kAlreadyHeld;
  }
  Waiter waiter{request};
  table.queue.push_back({this, request.mode});
  manager_.waiting_.push_back(this);
  waiting_ = &waiter;
  manager_.GrantWhatIsFree();

  // A grant only makes others wait for one that runs, so only a new wait can close a cycle.
  const bool deadlocked = waiting_ != nullptr && patience != std::chrono::milliseconds(0) &&
                          manager_.WaitsFor(*this, *this, Edges::kHolders);
  const Clock::time_point deadline = patience ? Clock::now() + *patience : Clock::time_point::max();
  while (waiting_ != nullptr) {
    const Clock::time_point now = Clock::now();
    if (deadlocked || now >= deadline || cancellation.cancelled()) {
      manager_.Withdraw(*this);
      manager_.GrantWhatIsFree();
      cancellation.Check();
      return deadlocked ? Outcome::kDeadlock : Outcome::kTimedOut;
    }
    waiter.granted.wait_until(lock, std::min(deadline, now + kPollInterval));
  }
  held_.push_back(request);
  return Outcome::kGranted;
}

void LockManager::Owner::KeepFirst(size_t count) {
  if (held_.size() <= count) return;
  const std::lock_guard lock(manager_.mutex_);
  for (; held_.size() > count; held_.pop_back()) {
    const auto found = manager_.tables_.find(held_.back().table);
    Table& table = found->second;
    std::erase_if(table.granted, [&](const Claim& claim) {
      return claim.owner == this && claim.mode == held_.back().mode;
    });
    if (table.granted.empty() && table.queue.empty()) manager_.tables_.erase(found);
  }
  manager_.GrantWhatIsFree();
}

std::vector<const LockManager::Owner*> LockManager::BlockersOf(const Owner& waiting,
                                                               Edges edges) const {
  const LockRequest& request = waiting.waiting_->request;
  const Table& table = tables_.at(request.table);
  std::vector<const Owner*> blockers;
  for (const Claim& claim : table.granted) {
    if (claim.owner != &waiting && Conflict(claim.mode, request.mode)) {
      blockers.push_back(claim.owner);
    }
  }
  if (edges == Edges::kHolders) return blockers;
  for (const Claim& claim : table.queue) {
    if (claim.owner == &waiting) break;
    if (Conflict(claim.mode, request.mode)) blockers.push_back(claim.owner);
  }
  return blockers;
}

bool LockManager::WaitsFor(const Owner& from, const Owner& to, Edges edges) const {
  std::vector<const Owner*> pending = {&from};
  std::unordered_set<const Owner*> seen = {&from};
  while (!pending.empty()) {
    const Owner* next = pending.back();
    pending.pop_back();
    for (const Owner* blocker : BlockersOf(*next, edges)) {
      if (blocker == &to) return true;
      if (blocker->waiting_ != nullptr && seen.insert(blocker).second) pending.push_back(blocker);
    }
  }
  return false;
}

bool LockManager::MayProceed(const Owner& waiting) const {
  if (!BlockersOf(waiting, Edges::kHolders).empty()) return false;
  return std::ranges::all_of(BlockersOf(waiting, Edges::kHoldersAndQueue), [&](const Owner* ahead) {
    return WaitsFor(*ahead, waiting, Edges::kHoldersAndQueue);
  });
}

// One pass is enough, since a grant frees nobody.
void LockManager::GrantWhatIsFree() {
  for (size_t i = 0; i < waiting_.size();) {
    Owner& owner = *waiting_[i];
    if (!MayProceed(owner)) {
      ++i;
      continue;
    }
    Waiter& waiter = *owner.waiting_;
    tables_.at(waiter.request.table).granted.push_back({&owner, waiter.request.mode});
    Withdraw(owner);
    waiter.granted.notify_one();
  }
}

void LockManager::Withdraw(Owner& waiting) {
  const auto found = tables_.find(waiting.waiting_->request.table);
  Table& table = found->second;
  std::erase_if(table.queue, [&](const Claim& claim) { return claim.owner == &waiting; });
  if (table.granted.empty() && table.queue.empty()) tables_.erase(found);
  std::erase(waiting_, &waiting);
  waiting.waiting_ = nullptr;
}

}  // namespace threescore
