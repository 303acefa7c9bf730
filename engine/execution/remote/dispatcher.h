// The control node's side of the work that compute nodes do.
#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "engine/execution/pool.h"
#include "engine/movement/message.h"
#include "engine/movement/transport.h"
#include "engine/storage/storage.h"

namespace threescore {

class IdentityLessor;
class RemoteWork;
class SessionServices;

// Passes the compute nodes' messages to their works, and tells the nodes of removed files. Thread
// safe. It must outlive its works.
class Dispatcher final : private MessageHandler {
 public:
  Dispatcher(ComputePool& pool, Storage& storage);
  ~Dispatcher() override;

  // Counts up, for spreading work that any one node can do.
  size_t NextTurn() { return turn_++; }

 private:
  friend class RemoteWork;

  void OnMessage(NodeKey from, NodeMessage message) override;
  void OnLinkLost(NodeKey peer) override;
  void NoteRemoval(const std::string& file);

  ComputePool& pool_;
  Storage& storage_;
  std::atomic<size_t> turn_ = 0;

  std::mutex mutex_;
  WorkId last_work_ = 0;
  std::map<WorkId, RemoteWork*> works_;
  std::set<NodeKey> used_nodes_, lost_nodes_;
  std::vector<std::string> removed_files_;  // That the nodes have not heard of.
};

// A work on some compute nodes, from its start until it is destroyed.
class RemoteWork {
 public:
  // `on_failure` gets the first error, from any thread. It must be quick, and call nothing here.
  // `session`, which may be null, gives the nodes their identity values.
  RemoteWork(Dispatcher& dispatcher, MessageKind start, const WorkTeam& team, std::string_view body,
             SessionServices* session, std::function<void(const SqlError&)> on_failure);
  ~RemoteWork();

  WorkId id() const { return id_; }
  Transport& transport() { return *transport_; }
  // Whether it failed because a node or a link was lost.
  bool lost() const { return lost_; }

  // After this no waker and no `on_failure` is called.
  void Detach();
  // Also tells the nodes to stop.
  void End() { SendEnd(false); }
  // In place of End. Also waits until each node has stopped or is lost, and returns what they
  // counted.
  std::vector<std::string> AwaitEnd();

 private:
  friend class Dispatcher;

  void SendEnd(bool with_reports);
  void Deliver(NodeKey from, OpenMessage message);
  void Lease(NodeKey from, OpenMessage message);
  void Lose(NodeKey node);
  void FailAsLost();
  void Fail(const SqlError& error);

  Dispatcher& dispatcher_;
  WorkId id_ = 0;
  std::optional<Transport> transport_;
  std::atomic<bool> lost_ = false;
  // Guarded by the dispatcher's mutex.
  SessionServices* session_;                // Null once it is detached.
  std::unique_ptr<IdentityLessor> lessor_;  // Made when it is first needed.
  std::function<void(const SqlError&)> on_failure_;
  std::set<NodeKey> running_;
  bool ended_ = false;
  std::vector<std::string> reports_;
  std::condition_variable node_ended_;
};

}  // namespace threescore
