#include "engine/execution/remote/dispatcher.h"

#include <utility>

#include "engine/execution/remote/identity_leases.h"
#include "engine/storage/new_file.h"

namespace threescore {
namespace {

// Inline files come and go with each small write, and take little of a cache.
constexpr size_t kInlineFilesPerNotice = 256;

}  // namespace

Dispatcher::Dispatcher(ComputePool& pool, Storage& storage) : pool_(pool), storage_(storage) {
  storage.SetRemovalListener([this](const std::string& file) { NoteRemoval(file); });
  pool.Attach(this);
}

Dispatcher::~Dispatcher() {
  pool_.Attach(nullptr);
  storage_.SetRemovalListener(nullptr);
}

void Dispatcher::OnMessage(NodeKey from, NodeMessage message) try {
  OpenMessage open(std::move(message));
  const std::scoped_lock lock(mutex_);
  const auto work = works_.find(open.work);
  if (work != works_.end() && !lost_nodes_.contains(from))
    work->second->Deliver(from, std::move(open));
} catch (const std::exception&) {
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, work] : works_) {
    if (work->transport_->Involves(from)) work->Fail(CurrentError());
  }
}

void Dispatcher::OnLinkLost(NodeKey peer) {
  const std::scoped_lock lock(mutex_);
  lost_nodes_.insert(peer);
  used_nodes_.erase(peer);
  for (const auto& [id, work] : works_) work->Lose(peer);
}

void Dispatcher::NoteRemoval(const std::string& file) {
  const std::scoped_lock lock(mutex_);
  if (used_nodes_.empty()) return;
  removed_files_.push_back(file);
  if (IsInlineName(file) && removed_files_.size() < kInlineFilesPerNotice) return;
  const NodeMessage notice =
      MakeMessage(MessageKind::kForget, 0, std::exchange(removed_files_, {}));
  for (const NodeKey node : used_nodes_) pool_.network().Send(node, notice);
}

RemoteWork::RemoteWork(Dispatcher& dispatcher, MessageKind start, const WorkTeam& team,
                       std::string_view body, SessionServices* session,
                       std::function<void(const SqlError&)> on_failure)
    : dispatcher_(dispatcher), session_(session), on_failure_(std::move(on_failure)) {
  Network& network = dispatcher.pool_.network();
  const std::scoped_lock lock(dispatcher.mutex_);
  id_ = ++dispatcher.last_work_;
  transport_.emplace(network, id_, team, kControlNodeKey);
  const NodeMessage message = MakeMessage(start, id_, team, body);
  for (const NodeKey node : team.compute_nodes) {
    if (dispatcher.lost_nodes_.contains(node)) {
      FailAsLost();
      continue;
    }
    dispatcher.used_nodes_.insert(node);
    running_.insert(node);
    network.Send(node, message);
  }
  dispatcher.works_[id_] = this;
}

RemoteWork::~RemoteWork() {
  End();
  const std::scoped_lock lock(dispatcher_.mutex_);
  dispatcher_.works_.erase(id_);
}

void RemoteWork::Detach() {
  transport_->Shut();
  std::unique_ptr<IdentityLessor> lessor;  // Its thread may want the lock, so it ends after that.
  const std::scoped_lock lock(dispatcher_.mutex_);
  on_failure_ = nullptr;
  session_ = nullptr;
  lessor = std::move(lessor_);
}

void RemoteWork::SendEnd(bool with_reports) {
  Detach();
  const std::scoped_lock lock(dispatcher_.mutex_);
  if (std::exchange(ended_, true)) return;
  const NodeMessage message = MakeMessage(MessageKind::kEnd, id_, with_reports);
  for (const NodeKey node : running_) dispatcher_.pool_.network().Send(node, message);
  if (!with_reports) running_.clear();
}

std::vector<std::string> RemoteWork::AwaitEnd() {
  SendEnd(true);
  std::unique_lock lock(dispatcher_.mutex_);
  node_ended_.wait(lock, [this] { return running_.empty(); });
  return reports_;
}

void RemoteWork::Deliver(NodeKey from, OpenMessage message) {
  if (message.kind == MessageKind::kFailed) {
    Fail(message.body.Read<SentError>().ToError());
  } else if (message.kind == MessageKind::kLinkLost) {
    FailAsLost();
  } else if (message.kind == MessageKind::kAskLease) {
    Lease(from, std::move(message));
  } else if (message.kind == MessageKind::kEnded) {
    running_.erase(from);
    if (running_.empty()) node_ended_.notify_all();
    reports_.emplace_back(message.body.rest());
  } else {
    transport_->Deliver(from, std::move(message));
  }
}

void RemoteWork::Lease(NodeKey from, OpenMessage message) {
  if (session_ == nullptr) return;
  if (lessor_ == nullptr) {
    lessor_ = std::make_unique<IdentityLessor>(dispatcher_.pool_.network(), *session_,
                                               [this](const SqlError& error) {
                                                 const std::scoped_lock lock(dispatcher_.mutex_);
                                                 Fail(error);
                                               });
  }
  lessor_->Deliver(from, std::move(message));
}

void RemoteWork::Lose(NodeKey node) {
  if (running_.erase(node) == 0) return;
  node_ended_.notify_all();
  FailAsLost();
}

void RemoteWork::FailAsLost() {
  if (!on_failure_) return;
  lost_ = true;
  Fail(SqlError(SqlState::kSerializationFailure, "a compute node was lost during the statement")
           .Detail("The statement changed nothing.")
           .Hint("The other nodes take over its distributions. Run the transaction again."));
}

void RemoteWork::Fail(const SqlError& error) {
  if (on_failure_) std::exchange(on_failure_, nullptr)(error);
}

}  // namespace threescore
