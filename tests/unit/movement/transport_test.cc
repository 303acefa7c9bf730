#include "engine/movement/transport.h"

#include <gtest/gtest.h>

namespace threescore {
namespace {

using Room = Transport::Room;
using Status = Transport::Delivery::Status;

class TransportTest : public testing::Test {
 protected:
  void Send(NodeId from, const char* text) {
    ends_[from]->Send(7, 2, std::make_shared<std::string>(text));
  }
  Transport::Delivery Receive() { return ends_[2]->Receive(7, {0, 1}, waker_); }
  Room RoomAt(NodeId from) { return ends_[from]->RoomFor(7, {2}, waker_); }

  std::vector<std::unique_ptr<Transport>> ends_ = ConnectInProcess(3, 4);
  int wakes_ = 0;
  Waker waker_ = [this] { ++wakes_; };
};

TEST_F(TransportTest, KeepsASendersOrderAndEndsAfterAllSenders) {
  EXPECT_EQ(Receive().status, Status::kWait);
  Send(0, "a");
  Send(0, "b");
  EXPECT_EQ(wakes_, 1);
  ends_[0]->End(7, 2);
  EXPECT_EQ(*Receive().message, "a");
  EXPECT_EQ(*Receive().message, "b");
  EXPECT_EQ(Receive().status, Status::kWait);
  ends_[1]->End(7, 2);
  EXPECT_EQ(wakes_, 2);
  EXPECT_EQ(Receive().status, Status::kEnded);
}

TEST_F(TransportTest, AFullChannelHoldsBackOnlyItsSender) {
  Send(0, "full");
  EXPECT_EQ(RoomAt(0), Room::kWait);
  EXPECT_EQ(RoomAt(1), Room::kAvailable);
  Receive();
  EXPECT_EQ(wakes_, 1);
  EXPECT_EQ(RoomAt(0), Room::kAvailable);
}

TEST_F(TransportTest, ClosingReleasesAWaitingSender) {
  Send(0, "full");
  EXPECT_EQ(RoomAt(0), Room::kWait);
  ends_[2]->Close(7);
  EXPECT_EQ(wakes_, 1);
  EXPECT_EQ(RoomAt(0), Room::kUnwanted);
}

}  // namespace
}  // namespace threescore
