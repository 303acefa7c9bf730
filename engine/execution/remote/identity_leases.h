// Identity values for the rows that compute nodes write. For each batch a node leases a range of
// just that many from the control node, which draws it from the statement's session.
#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <thread>

#include "engine/base/cancellation.h"
#include "engine/functions/identity_source.h"
#include "engine/functions/session_services.h"
#include "engine/movement/message.h"

namespace threescore {

// A compute node's end, for one work.
class IdentityLessee final : public IdentitySource {
 public:
  IdentityLessee(Network& network, WorkId work, const Cancellation& cancellation)
      : network_(network), work_(work), cancellation_(cancellation) {}

  void Draw(Oid sequence, std::span<int64_t> values) override;
  // Takes a kLease.
  void Deliver(OpenMessage message);

 private:
  struct Range {
    int64_t first, step;
  };

  Network& network_;
  const WorkId work_;
  const Cancellation& cancellation_;
  std::mutex mutex_;
  std::condition_variable answered_;
  uint64_t last_request_ = 0;
  std::map<uint64_t, Range> answers_;  // By request.
};

// The control node's end, for one work. It answers on a thread of its own, since a range may have
// to be made durable first.
class IdentityLessor {
 public:
  IdentityLessor(Network& network, SessionServices& session,
                 std::function<void(const SqlError&)> fail);

  // Takes a kAskLease. It does not wait.
  void Deliver(NodeKey from, OpenMessage message);

 private:
  struct Request {
    NodeKey node;
    WorkId work;
    uint64_t number;
    Oid sequence;
    size_t count;
  };

  void Serve(const std::stop_token& stop);

  Network& network_;
  SessionServices& session_;
  const std::function<void(const SqlError&)> fail_;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  std::deque<Request> requests_;
  std::jthread thread_;  // Last, since it starts at once.
};

}  // namespace threescore
