#include "engine/movement/transport.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <random>

#include "engine/movement/message.h"

namespace threescore {
namespace {

using Room = Transport::Room;
using Status = Transport::Delivery::Status;

constexpr ChannelId kChannel = 7;
constexpr std::array<NodeId, 2> kSenders = {0, 1};
constexpr std::array<NodeId, 1> kReceiver = {2};

// Two compute nodes that send to the control node, whose messages wait until Carry().
class TransportTest : public testing::Test {
 protected:
  struct Letter {
    NodeKey from, to;
    NodeMessage message;
  };
  struct Wire final : Network {
    Wire(TransportTest& test, NodeKey self) : test(test), self(self) {}
    void Send(NodeKey to, NodeMessage message) override {
      test.letters_.push_back({self, to, std::move(message)});
    }
    size_t Backlog(NodeKey) const override { return test.backlog_; }
    TransportTest& test;
    NodeKey self;
  };

  TransportTest() {
    for (const NodeKey key : {NodeKey{1}, NodeKey{2}, kControlNodeKey}) {
      ends_.emplace_back(wires_.emplace_back(*this, key), 1, WorkTeam{{1, 2}, 100}, key);
    }
  }

  void Carry() {
    for (const Letter& letter : std::exchange(letters_, {})) {
      ends_[(letter.to + 2) % 3].Deliver(letter.from, OpenMessage(letter.message));
    }
  }
  size_t Send(NodeId from, const std::string& text, std::span<const NodeId> to = kReceiver) {
    const Batch row(1, {Vector::Constant(TypeId::kText, Value(text), 1)});
    return ends_[from].Send(kChannel, to, row);
  }
  Transport::Delivery Receive(NodeId at = 2) {
    Carry();
    return ends_[at].Receive(kChannel, kSenders, waker_);
  }
  std::string ReceiveText(NodeId at = 2) {
    return std::string(Receive(at).batch.column(0).ValueAt(TypeId::kText, 0).string());
  }
  Room RoomAt(NodeId from) {
    Carry();
    return ends_[from].RoomFor(kChannel, kReceiver, waker_);
  }

  std::deque<Wire> wires_;
  std::deque<Transport> ends_;
  std::vector<Letter> letters_;
  size_t backlog_ = 0;
  int wakes_ = 0;
  Waker waker_ = [this] { ++wakes_; };
  const std::string full_ = std::string(100, 'x');
};

TEST_F(TransportTest, KeepsASendersOrderAndEndsAfterAllSenders) {
  EXPECT_EQ(Receive().status, Status::kWait);
  Send(0, "a");
  Send(0, "b");
  ends_[0].End(kChannel, kReceiver);
  EXPECT_EQ(ReceiveText(), "a");
  EXPECT_EQ(wakes_, 1);
  EXPECT_EQ(ReceiveText(), "b");
  EXPECT_EQ(Receive().status, Status::kWait);
  ends_[1].End(kChannel, kReceiver);
  EXPECT_EQ(Receive().status, Status::kEnded);
  EXPECT_EQ(wakes_, 2);
}

TEST_F(TransportTest, TheLastBatchCanCarryTheEnd) {
  ends_[1].End(kChannel, kReceiver);
  Send(0, "a");
  ends_[0].Send(kChannel, kReceiver, Batch(5), true);
  ends_[0].End(kChannel, kReceiver);
  EXPECT_EQ(letters_.size(), 3);
  EXPECT_EQ(ReceiveText(), "a");
  EXPECT_EQ(Receive().batch.rows(), 5);
  EXPECT_EQ(Receive().status, Status::kEnded);
}

TEST_F(TransportTest, AFullChannelHoldsBackOnlyItsSender) {
  Send(0, full_);
  EXPECT_EQ(RoomAt(0), Room::kWait);
  EXPECT_EQ(RoomAt(1), Room::kAvailable);
  Receive();
  EXPECT_EQ(RoomAt(0), Room::kAvailable);
  EXPECT_EQ(wakes_, 1);
}

TEST_F(TransportTest, ClosingReleasesAWaitingSender) {
  Send(0, full_);
  EXPECT_EQ(RoomAt(0), Room::kWait);
  ends_[2].Close(kChannel, kSenders);
  EXPECT_EQ(RoomAt(0), Room::kUnwanted);
  EXPECT_EQ(wakes_, 1);
}

TEST_F(TransportTest, ANodesOwnRowsSkipTheNetwork) {
  EXPECT_EQ(Send(0, "mine", std::span(kSenders).first(1)), 0);
  EXPECT_TRUE(letters_.empty());
  EXPECT_EQ(ReceiveText(0), "mine");
}

TEST_F(TransportTest, AMissingBatchIsAnErrorAndNotAShortResult) {
  Send(0, "dropped");
  letters_.clear();
  ends_[0].End(kChannel, kReceiver);
  EXPECT_THROW(Receive(), SqlError);
}

TEST_F(TransportTest, NothingIsWokenOnceShut) {
  EXPECT_EQ(Receive().status, Status::kWait);
  ends_[2].Shut();
  Send(0, "late");
  Carry();
  EXPECT_EQ(wakes_, 0);
}

TEST_F(TransportTest, CompressesOnlyForABusyLinkAndOnlyWhatShrinks) {
  const std::string repetitive(100'000, 'x');
  std::string noise = repetitive;
  std::ranges::generate(noise, std::mt19937(1));
  EXPECT_GT(Send(0, repetitive), repetitive.size());
  backlog_ = size_t{1} << 20;
  EXPECT_LT(Send(0, repetitive), repetitive.size() / 10);
  EXPECT_GT(Send(0, noise), noise.size());
  EXPECT_EQ(ReceiveText(), repetitive);
  EXPECT_EQ(ReceiveText(), repetitive);
  EXPECT_EQ(ReceiveText(), noise);
}

}  // namespace
}  // namespace threescore
