// LISTEN and NOTIFY. Both take effect when their transaction commits.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "engine/commands/client_types.h"

namespace threescore {

class Mailbox;

// Who listens to what, in the whole warehouse.
class NotificationHub {
  friend class Mailbox;

  std::mutex mutex_;
  std::map<std::pair<Oid, std::string>, std::set<Mailbox*>> listeners_;  // By database and channel.
};

// One session's part in it. An `epoch` is the session's, and dates what a savepoint may undo.
class Mailbox {
 public:
  // What may wait for one listener, and what one transaction may send.
  static constexpr size_t kMaxBytes = size_t{16} << 20;

  Mailbox(NotificationHub& hub, Oid database, int32_t pid)
      : hub_(hub), database_(database), pid_(pid) {}
  Mailbox(const Mailbox&) = delete;
  Mailbox& operator=(const Mailbox&) = delete;
  ~Mailbox();

  void Listen(std::string channel, uint64_t epoch);
  // Nullopt for all channels.
  void Unlisten(std::optional<std::string> channel, uint64_t epoch);
  // Repeats within a transaction are dropped. Throws 22023 for a bad channel or payload. Any thread
  // of a statement may call.
  void Notify(std::string_view channel, std::string_view payload, uint64_t epoch);

  // Throws 54000 if a listener has no room.
  void PrepareCommit();
  void Commit();
  // Forgets what was asked in this epoch and later ones.
  void Undo(uint64_t epoch);

  bool listens() const { return !channels_.empty(); }
  // Any thread of a statement may call.
  std::vector<std::string> Channels() const;
  std::vector<Notification> Take();
  // The share of kMaxBytes that the fullest listener of the warehouse uses.
  double Usage() const;

 private:
  struct Subscription {
    std::optional<std::string> channel;
    bool listens;
    uint64_t epoch;
  };
  struct Stamp {
    size_t order;
    uint64_t epoch;
  };

  // Both require the hub's mutex.
  void Apply(const Subscription& subscription);
  void Leave(const std::string& channel);

  NotificationHub& hub_;
  const Oid database_;
  const int32_t pid_;
  std::set<std::string> channels_;
  std::vector<Subscription> subscriptions_;  // Of this transaction.

  std::mutex outbox_mutex_;
  std::map<std::pair<std::string, std::string>, Stamp> outbox_;  // By channel and payload.
  size_t outbox_bytes_ = 0;

  std::vector<Notification> inbox_;  // Guarded by the hub's mutex.
  std::atomic<size_t> inbox_bytes_ = 0;
};

}  // namespace threescore
