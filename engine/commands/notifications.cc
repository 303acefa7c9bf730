#include "engine/commands/notifications.h"

#include <algorithm>

namespace threescore {
namespace {

constexpr size_t kMaxChannelBytes = 63;
constexpr size_t kMaxPayloadBytes = 7999;

size_t BytesOf(std::string_view channel, std::string_view payload) {
  return sizeof(Notification) + channel.size() + payload.size();
}

SqlError QueueIsFull() {
  return {SqlState::kProgramLimitExceeded, "too many notifications in the NOTIFY queue"};
}

}  // namespace

Mailbox::~Mailbox() {
  if (channels_.empty()) return;
  const std::lock_guard lock(hub_.mutex_);
  for (const std::string& channel : channels_) Leave(channel);
}

void Mailbox::Listen(std::string channel, uint64_t epoch) {
  subscriptions_.push_back({std::move(channel), /*listens=*/true, epoch});
}

void Mailbox::Unlisten(std::optional<std::string> channel, uint64_t epoch) {
  subscriptions_.push_back({std::move(channel), /*listens=*/false, epoch});
}

void Mailbox::Notify(std::string_view channel, std::string_view payload, uint64_t epoch) {
  const char* fault = channel.empty()                     ? "channel name cannot be empty"
                      : channel.size() > kMaxChannelBytes ? "channel name too long"
                      : payload.size() > kMaxPayloadBytes ? "payload string too long"
                                                          : nullptr;
  if (fault != nullptr) throw SqlError(SqlState::kInvalidParameterValue, "{}", fault);
  const std::lock_guard lock(outbox_mutex_);
  if (outbox_.emplace(std::pair(channel, payload), Stamp{outbox_.size(), epoch}).second) {
    outbox_bytes_ += BytesOf(channel, payload);
  }
  if (outbox_bytes_ > kMaxBytes) throw QueueIsFull();
}

void Mailbox::PrepareCommit() {
  const std::lock_guard outbox_lock(outbox_mutex_);
  if (outbox_.empty()) return;
  const std::lock_guard lock(hub_.mutex_);
  for (const auto& [message, stamp] : outbox_) {
    const auto found = hub_.listeners_.find({database_, message.first});
    if (found == hub_.listeners_.end()) continue;
    for (const Mailbox* listener : found->second) {
      if (listener->inbox_bytes_ < kMaxBytes) continue;
      throw QueueIsFull().Detail("The session with PID {} is not reading its notifications.",
                                 listener->pid_);
    }
  }
}

void Mailbox::Commit() {
  const std::lock_guard outbox_lock(outbox_mutex_);
  if (outbox_.empty() && subscriptions_.empty()) return;
  std::vector<Notification> sent(outbox_.size());
  for (const auto& [message, stamp] : std::exchange(outbox_, {})) {
    sent[stamp.order] = {pid_, message.first, message.second};
  }
  outbox_bytes_ = 0;
  const std::lock_guard lock(hub_.mutex_);
  for (const Subscription& subscription : std::exchange(subscriptions_, {})) Apply(subscription);
  for (const Notification& notification : sent) {
    const auto found = hub_.listeners_.find({database_, notification.channel});
    if (found == hub_.listeners_.end()) continue;
    for (Mailbox* listener : found->second) {
      listener->inbox_.push_back(notification);
      listener->inbox_bytes_ += BytesOf(notification.channel, notification.payload);
    }
  }
}

void Mailbox::Undo(uint64_t epoch) {
  std::erase_if(subscriptions_, [&](const Subscription& entry) { return entry.epoch >= epoch; });
  const std::lock_guard lock(outbox_mutex_);
  std::erase_if(outbox_, [&](const auto& entry) {
    if (entry.second.epoch < epoch) return false;
    outbox_bytes_ -= BytesOf(entry.first.first, entry.first.second);
    return true;
  });
}

std::vector<std::string> Mailbox::Channels() const {
  const std::lock_guard lock(hub_.mutex_);
  return {channels_.begin(), channels_.end()};
}

std::vector<Notification> Mailbox::Take() {
  if (inbox_bytes_ == 0) return {};
  const std::lock_guard lock(hub_.mutex_);
  inbox_bytes_ = 0;
  return std::exchange(inbox_, {});
}

double Mailbox::Usage() const {
  const std::lock_guard lock(hub_.mutex_);
  size_t most = 0;
  for (const auto& [channel, listeners] : hub_.listeners_) {
    for (const Mailbox* listener : listeners) most = std::max(most, listener->inbox_bytes_.load());
  }
  return std::min(1.0, static_cast<double>(most) / kMaxBytes);
}

void Mailbox::Apply(const Subscription& subscription) {
  const std::optional<std::string>& channel = subscription.channel;
  if (subscription.listens) {
    hub_.listeners_[{database_, *channel}].insert(this);
    channels_.insert(*channel);
  } else if (!channel) {
    for (const std::string& each : std::exchange(channels_, {})) Leave(each);
  } else if (channels_.erase(*channel) > 0) {
    Leave(*channel);
  }
}

void Mailbox::Leave(const std::string& channel) {
  const auto found = hub_.listeners_.find({database_, channel});
  found->second.erase(this);
  if (found->second.empty()) hub_.listeners_.erase(found);
}

}  // namespace threescore
