#include "protocol/connection.h"

#include <gtest/gtest.h>

#include <random>

#include "protocol/scram.h"
#include "tests/support/messages.h"
#include "tests/unit/protocol/fake_backend.h"

namespace threescore::protocol {
namespace {

using namespace messages;

constexpr std::string_view kGreeting = "RSKZ";

// Plays a client that sends all of its bytes, `step` at a time, and then disconnects.
struct ScriptedStream final : Stream {
  size_t Read(std::span<char> into) override {
    largest_buffer = std::max(largest_buffer, into.size());
    if (input.empty()) throw Disconnected();
    const size_t count = input.copy(into.data(), std::min(step, into.size()));
    input.remove_prefix(count);
    return count;
  }
  void Write(std::string_view bytes) override { writes.emplace_back(bytes); }
  bool Await(std::chrono::milliseconds) override { return true; }
  void LiftDeadline() override { logged_in = true; }
  void NoteIdle() override { ++idle_times; }

  std::string_view input;
  size_t step = SIZE_MAX;
  size_t largest_buffer = 0;
  std::vector<std::string> writes;
  bool logged_in = false;
  int idle_times = 0;
};

class Connection : public testing::Test {
 protected:
  Replies Run(const std::string& input, size_t step = SIZE_MAX) {
    backend_.calls = {};
    stream_ = {};
    stream_.input = input;
    stream_.step = step;
    ServeConnection(stream_, backend_);
    Replies replies;
    for (std::string bytes : stream_.writes) {
      if (bytes == "N" || bytes == "S") continue;
      while (!bytes.empty() && replies.Take(bytes)) continue;
      EXPECT_EQ(bytes, "") << "a write ends within a message";
    }
    return replies;
  }

  // What follows the greeting.
  Replies Talk(const std::string& input, size_t step = SIZE_MAX) {
    Replies replies = Run(Startup() + input, step);
    EXPECT_TRUE(replies.types.starts_with(kGreeting));
    replies.types.erase(0, kGreeting.size());
    replies.bodies.erase(replies.bodies.begin(), replies.bodies.begin() + kGreeting.size());
    stream_.writes.erase(stream_.writes.begin());
    return replies;
  }

  FakeBackend backend_;
  ScriptedStream stream_;
};

TEST_F(Connection, GreetsInOneWriteAndPassesOnTheParameters) {
  const Replies replies = Run(Startup({"user", "ann", "TimeZone", "UTC"}));
  EXPECT_EQ(replies.types, kGreeting);
  EXPECT_EQ(replies.bodies[2], Int32(7) + Int32(9));
  EXPECT_EQ(stream_.writes.size(), 1);
  EXPECT_TRUE(stream_.logged_in);
  EXPECT_EQ(backend_.calls.startup,
            (NamedValues{{"TimeZone", "UTC"}, {"user", "ann"}, {"database", "ann"}}));
}

TEST_F(Connection, DeclinesEachKindOfEncryptionOnce) {
  EXPECT_EQ(Run(GssEncryptionRequest() + SslRequest() + Startup()).types, kGreeting);
  EXPECT_EQ(stream_.writes[0] + stream_.writes[1], "NN");
  EXPECT_EQ(Run(SslRequest() + SslRequest()).Error(), "FATAL 0A000");
}

TEST_F(Connection, StartsTlsOnlyWithNothingElseInHandAndThenOffersChannelBinding) {
  backend_.offers_tls = true;
  backend_.verifier = MakeVerifier("pencil");
  EXPECT_EQ(Run(SslRequest() + Startup()).Error(), "FATAL 08P01");
  EXPECT_EQ(stream_.writes.size(), 1);

  const size_t step = SslRequest().size();
  EXPECT_EQ(Run(SslRequest() + Startup(), step).bodies.at(0),
            Int32(10) + String("SCRAM-SHA-256-PLUS") + String("SCRAM-SHA-256") + '\0');
  EXPECT_EQ(stream_.writes[0], "S");
  EXPECT_EQ(Run(Startup()).bodies.at(0), Int32(10) + String("SCRAM-SHA-256") + '\0');
  EXPECT_EQ(Run(SslRequest() + GssEncryptionRequest(), step).Error(), "FATAL 0A000");
}

TEST_F(Connection, IsIdleOnlyWithNoMessageInHand) {
  Talk(Query("rows") + Query("rows"));
  EXPECT_EQ(stream_.idle_times, 1);
  Talk(Query("rows") + Query("rows"), /*step=*/1);
  EXPECT_EQ(stream_.idle_times, 3);
}

TEST_F(Connection, NegotiatesANewerClientDown) {
  const Replies replies = Run(Startup({"user", "ann", "_pq_.new", "on"}, 3 << 16 | 2));
  EXPECT_EQ(replies.types, "vRSKZ");
  EXPECT_EQ(replies.bodies[0], Int32(3 << 16) + Int32(1) + String("_pq_.new"));
  EXPECT_EQ(backend_.calls.startup.size(), 2);
}

TEST_F(Connection, RefusesBadStartups) {
  EXPECT_EQ(Run(Startup({"user", "ann"}, 2 << 16)).Error(), "FATAL 0A000");
  EXPECT_EQ(Run(Startup({})).Error(), "FATAL 28000");
  EXPECT_EQ(Run(Startup({"user"})).Error(), "FATAL 08P01");
  EXPECT_EQ(Run(Packet(Int32(3 << 16) + "user")).Error(), "FATAL 08P01");
  EXPECT_EQ(Run("GET / HTTP/1.1\r\n").Error(), "FATAL 08P01");
  EXPECT_EQ(Run(Int32(4)).Error(), "FATAL 08P01");
  EXPECT_EQ(Run(Startup({"user", "missing"})).Error(), "FATAL 3D000");
}

TEST_F(Connection, AcceptsOnlySmallSaslMessagesBeforeLogin) {
  backend_.verifier = MakeVerifier("pencil");
  for (const std::string& bytes : {Query("rows"), 'p' + Int32(2000), Message('p', String("PLAIN")),
                                   Message('p', String(kScramMechanism) + Int32(50))}) {
    const Replies replies = Run(Startup() + bytes);
    EXPECT_EQ(replies.types, "RE");
    EXPECT_EQ(replies.Error(), "FATAL 08P01");
    EXPECT_FALSE(stream_.logged_in);
  }
}

TEST_F(Connection, PromptsAClientThatHoldsBackItsFirstScramMessage) {
  backend_.verifier = MakeVerifier("pencil");
  const Replies replies = Run(Startup() + Message('p', String(kScramMechanism) + Int32(-1)) +
                              Message('p', "n,,n=,r=abc"));
  ASSERT_EQ(replies.types, "RRR");
  EXPECT_EQ(replies.bodies[1], Int32(11));
  EXPECT_TRUE(replies.bodies[2].starts_with(Int32(11) + "r=abc"));
}

TEST_F(Connection, CarriesOutACancelRequestInSilence) {
  EXPECT_EQ(Run(SslRequest() + CancelRequest(Int32(7) + Int32(-9))).types, "");
  EXPECT_EQ(backend_.calls.cancelled.value().id, 7);
  EXPECT_EQ(backend_.calls.cancelled.value().secret, -9);
}

TEST_F(Connection, AnswersASimpleQueryInOneWrite) {
  const Replies replies = Talk(Query("rows"));
  EXPECT_EQ(replies.types, "TDDDCZ");
  EXPECT_EQ(replies.Rows(), (std::vector<Values>{{"x", {}}, {"", ""}, {"x", {}}}));
  EXPECT_EQ(stream_.writes.size(), 1);
  EXPECT_EQ(Talk(Query("") + Message('X') + Query("rows")).types, "IZ");
}

TEST_F(Connection, SendsALargeResultInBoundedPieces) {
  EXPECT_EQ(Talk(Query("big")).types.size(), FakeResult::kBigRows + 3);
  for (const std::string& piece : stream_.writes) EXPECT_LT(piece.size(), 100'000);
}

TEST_F(Connection, ReportsEveryErrorField) {
  const Replies replies = Talk(Query("fail") + Query("rows"));
  EXPECT_EQ(replies.types, "EZTDDDCZ");
  EXPECT_EQ(replies.bodies[0], String("SERROR") + String("VERROR") + String("C22000") +
                                   String("Mmessage") + String("Ddetail") + String("Hhint") +
                                   String("P4") + String("Wcontext") + '\0');
  EXPECT_EQ(backend_.calls.aborts, 1);
  EXPECT_EQ(backend_.calls.syncs, 2);
}

TEST_F(Connection, RunsAPipelineUpToOneSync) {
  const Replies replies =
      Talk(Parse("s", "rows", {23}) + Describe('S', "s") + Bind("p", "s") + Describe('P', "p") +
           Execute("p") + Close('P', "p") + Parse("", "") + Bind("", "") + Describe('P', "") +
           Execute("") + Close('S', "s") + Sync());
  EXPECT_EQ(replies.types, "1tT2TDDDC312nI3Z");
  EXPECT_EQ(replies.bodies[1], Int16(1) + Int32(23));
  EXPECT_EQ(stream_.writes.size(), 1);
  EXPECT_EQ(backend_.calls.syncs, 1);
}

TEST_F(Connection, DeliversAtAFlushWithoutEndingTheTransaction) {
  EXPECT_EQ(Talk(Parse("", "rows")).types, "");
  EXPECT_EQ(Talk(Parse("", "rows") + Flush()).types, "1");
  EXPECT_EQ(backend_.calls.syncs, 0);
}

TEST_F(Connection, SpreadsFormatCodesOverParameters) {
  Talk(Parse("", "rows") + Bind("", "", {"a", {}, ""}) + Bind("", "", {"b", "c"}, {1}) +
       Bind("", "", {"d", "e"}, {0, 1}, {1, 0}));
  EXPECT_EQ(backend_.calls.parameters, (Values{"t:a", {}, "t:", "b:b", "b:c", "t:d", "b:e"}));
  EXPECT_EQ(backend_.calls.binary_results, (std::vector{true, false}));
}

TEST_F(Connection, SuspendsAtTheRowLimitEvenOnTheLastRow) {
  const std::string start = Parse("", "rows") + Bind("", "");
  EXPECT_EQ(Talk(start + Execute("", 1) + Execute("", 5) + Sync()).types, "12DsDDCZ");
  EXPECT_EQ(Talk(start + Execute("", 3) + Execute("", 3) + Sync()).types, "12DDDsCZ");
  EXPECT_EQ(Talk(start + Execute("", -1) + Sync()).types, "12DDDCZ");
}

TEST_F(Connection, DeliversAnErrorAtOnceAndSkipsToSync) {
  const std::string failing = Parse("", "fail") + Bind("", "") + Execute("") + Query("rows");
  EXPECT_EQ(Talk(failing + Flush()).types, "1E");
  EXPECT_EQ(Talk(failing + Sync() + Parse("", "rows") + Sync()).types, "1EZ1Z");
}

TEST_F(Connection, SurvivesMalformedBodies) {
  const std::string names = String("") + String("");
  for (const std::string& message :
       {Message('P', "unended"), Message('P', names + Int16(2) + Int32(23)), Message('D'),
        Message('B', names + Int16(0) + Int16(1) + Int32(-2)), Bind("", "", {"a"}, {0, 0}),
        Describe('X', ""), Close('X', ""), Message('E', String("") + Int32(0) + "extra")}) {
    const Replies replies = Talk(message + Sync() + Query(""));
    EXPECT_EQ(replies.types, "EZIZ");
    EXPECT_EQ(replies.Error(), "ERROR 08P01");
  }
  EXPECT_EQ(Talk(Message('Q', "unended") + Query("")).types, "EZIZ");
  EXPECT_EQ(Talk(Bind("", "", {}, {}, {2}) + Sync()).Error(), "ERROR 22023");
  EXPECT_EQ(Talk(Message('F', Int32(1))).Error(), "ERROR 0A000");
}

TEST_F(Connection, EndsWhenTheFramingIsLost) {
  for (const std::string& bytes : {Message('?'), 'Q' + Int32(3), 'Q' + Int32(-1),
                                   'Q' + Int32(INT32_MAX), 'E' + Int32(20'000)}) {
    const Replies replies = Talk(bytes + Query("rows"));
    EXPECT_EQ(replies.types, "E");
    EXPECT_EQ(replies.Error(), "FATAL 08P01");
  }
}

TEST_F(Connection, AllocatesNothingForAClaimedLength) {
  EXPECT_EQ(Talk('Q' + Int32(1'000'000'000) + "rows").types, "");
  EXPECT_LT(stream_.largest_buffer, 100'000);
}

TEST_F(Connection, CopiesOut) {
  EXPECT_EQ(Talk(Query("copyout")).types, "HdddcCZ");
  EXPECT_EQ(Talk(Parse("", "copyout") + Bind("", "") + Execute("", 1) + Sync()).types, "12HdddcCZ");
}

TEST_F(Connection, CopiesInHoweverTheBytesArrive) {
  const std::string large(600'000, 'z');
  const std::string data = CopyData("a") + CopyData("") + CopyData(large) + CopyDone();
  for (const size_t step : {size_t{1}, size_t{4999}, SIZE_MAX}) {
    EXPECT_EQ(Talk(Query("copyin") + data, step).types, "GCZ");
    EXPECT_TRUE(backend_.calls.copied == "a" + large);
    EXPECT_LT(stream_.largest_buffer, large.size());
  }
  const std::string start = Parse("", "copyin") + Bind("", "") + Execute("") + Flush() + Sync();
  EXPECT_EQ(Talk(start + data + Sync()).types, "12GCZ");
}

TEST_F(Connection, DropsTheRestOfAFailedCopy) {
  const std::string data = CopyData("!" + std::string(600'000, 'z')) + CopyData("b") + CopyDone();
  EXPECT_EQ(Talk(Query("copyin") + data + Query("")).types, "GEZIZ");
  EXPECT_EQ(backend_.calls.copied, "");
  const std::string start = Parse("", "copyin") + Bind("", "") + Execute("") + Sync();
  EXPECT_EQ(Talk(start + data + Sync() + Query("")).types, "12GEZIZ");
}

TEST_F(Connection, NeverFinishesAnInterruptedCopy) {
  const std::string start = Query("copyin") + CopyData("a");
  const Replies replies = Talk(start + CopyFail("changed my mind"));
  EXPECT_EQ(replies.types, "GEZ");
  EXPECT_EQ(replies.ErrorField('M'), "COPY from stdin failed: changed my mind");
  EXPECT_EQ(backend_.calls.aborts, 1);
  EXPECT_EQ(Talk(start + Query("rows")).Error(), "FATAL 08P01");
  EXPECT_EQ(Talk(start).types, "G");
  EXPECT_EQ(backend_.calls.syncs, 0);
}

TEST_F(Connection, AnswersDamagedInputWithWellFormedMessages) {
  const std::string script = Startup() + Query("rows") + Parse("s", "rows", {23}) +
                             Bind("p", "s", {"a", {}}, {1}) + Describe('P', "p") + Execute("p", 2) +
                             Sync() + Query("copyin") + CopyData("abc") + CopyDone();
  std::mt19937 random(60);
  for (int round = 0; round < 3000; ++round) {
    std::string damaged = script;
    for (int i = 0; i < 2; ++i) damaged[random() % damaged.size()] = static_cast<char>(random());
    const size_t step = 1 + random() % 16;
    EXPECT_EQ(Run(damaged, step).types, Run(damaged).types);
  }
}

}  // namespace
}  // namespace threescore::protocol
