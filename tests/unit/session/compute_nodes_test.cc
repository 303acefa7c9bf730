// Statements on several compute nodes: where they run, and what the loss of a node does to them.
#include <array>
#include <atomic>
#include <regex>
#include <set>

#include "engine/movement/message.h"
#include "engine/session/in_process_pool.h"
#include "engine/storage/storage.h"
#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

using testing::HasSubstr;
using testing::SizeIs;

// Three nodes, of which it notes those that get work, and can lose one as its work starts.
class WatchedPool final : public ComputePool, Network {
 public:
  explicit WatchedPool(const ComputeNodeOptions& options) : pool_(3, options) {}

  void Attach(MessageHandler* handler) override { pool_.Attach(control_ = handler); }
  Network& network() override { return *this; }
  size_t node_count() const override { return 3; }
  std::shared_ptr<const NodeSet> Acquire(const Cancellation&, const NodeSet*) override {
    if (paused) throw SqlError(SqlState::kObjectNotInPrerequisiteState, "paused");
    auto set = std::make_shared<NodeSet>(NodeSet{{1, 2, 3}});
    std::erase_if(set->nodes, [this](NodeKey node) { return lost_[node].load(); });
    return set;
  }

  std::set<NodeKey> TakeStarted() { return std::exchange(started_, {}); }
  void Lose(NodeKey node) {
    lost_[node] = true;
    control_->OnLinkLost(node);
  }

  bool paused = false;
  NodeKey doomed = 0;
  mutable int full_answers = 0;  // How often Backlog is still to say that the wire is full.
  bool sent_while_full = false;

 private:
  void Send(NodeKey to, NodeMessage message) override {
    const MessageKind kind = OpenMessage(message).kind;
    if (kind == MessageKind::kRows || kind == MessageKind::kCompressedRows) {
      sent_while_full = sent_while_full || full_answers > 0;
    }
    if (kind == MessageKind::kStartQuery || kind == MessageKind::kStartLoad) {
      started_.insert(to);
      if (to == doomed) {
        losing_ = std::async(std::launch::async, [this, to] { Lose(to); });
        return;
      }
    }
    pool_.network().Send(to, std::move(message));
  }
  size_t Backlog(NodeKey) const override { return full_answers-- > 0 ? size_t{1} << 30 : 0; }

  InProcessPool pool_;
  MessageHandler* control_ = nullptr;
  std::set<NodeKey> started_;
  std::array<std::atomic<bool>, 4> lost_{};
  std::future<void> losing_;
};

class ComputeNodesTest : public SessionTest {
 protected:
  ComputeNodesTest() {
    options_.memory_limit_bytes = size_t{32} << 20;  // So that a load's runs are 2 MB.
    options_.buffer_bytes = 1;
    options_.pool = pool_;
    Restart();
    Sql("CREATE TABLE h (k int, v int) WITH (distribution = 'hash(k)');"
        "CREATE TABLE r (k int, v int) WITH (distribution = 'replicate');"
        "INSERT INTO h SELECT g, g % 1000 FROM generate_series(1, 200000) g;"
        "INSERT INTO r SELECT g, g FROM generate_series(1, 10) g");
  }

  static std::string Lines(int first, int last, std::string_view line_end = "\n") {
    std::string lines;
    for (int i = first; i <= last; ++i) lines += fmt::format("{}{}", i, line_end);
    return lines;
  }

  uint64_t MovedBytes(const std::string& query) {
    const std::string plan = Sql("EXPLAIN ANALYZE " + query);
    const std::regex moved("Moved Bytes: (\\d+)");
    uint64_t bytes = 0;
    for (std::sregex_iterator at(plan.begin(), plan.end(), moved), end; at != end; ++at) {
      bytes += std::stoull((*at)[1]);
    }
    return bytes;
  }

  std::shared_ptr<WatchedPool> pool_ = std::make_shared<WatchedPool>(ComputeNodeOptions{
      .file_store = OpenDirectoryStore(directory_.path() / "files"), .inline_bytes = 0});
};

TEST_F(ComputeNodesTest, AFilterOnTheHashKeyGoesToOneNode) {
  std::set<NodeKey> all;
  for (int key = 1; key <= 20; ++key) {
    EXPECT_EQ(Sql(fmt::format("SELECT v FROM h WHERE k = {}", key)), std::to_string(key));
    const std::set<NodeKey> started = pool_->TakeStarted();
    EXPECT_THAT(started, SizeIs(1));
    all.insert(started.begin(), started.end());
  }
  EXPECT_THAT(all, SizeIs(3));
  EXPECT_EQ(Sql("SELECT count(*) FROM h WHERE v = 5"), "200");
  EXPECT_THAT(pool_->TakeStarted(), SizeIs(3));
}

TEST_F(ComputeNodesTest, NoNodeReadsAStaleCopyOfAReplicatedTable) {
  for (int round = 1; round <= 3; ++round) {
    Sql("UPDATE r SET v = v + 1");
    pool_->TakeStarted();
    for (int i = 0; i < 3; ++i)
      EXPECT_EQ(Sql("SELECT sum(v) FROM r"), std::to_string(55 + 10 * round));
    EXPECT_THAT(pool_->TakeStarted(), SizeIs(3));
  }
}

TEST_F(ComputeNodesTest, OnlyStatementsOnUsersTablesNeedThePool) {
  pool_->paused = true;
  EXPECT_EQ(Sql("SELECT count(*) FROM pg_class WHERE relname = 'h'"), "1");
  EXPECT_EQ(Sql("SELECT * FROM r"), "55000");
  EXPECT_EQ(Sql("INSERT INTO t VALUES (1)"), "55000");
  EXPECT_EQ(Sql("COPY t FROM STDIN", "1\n"), "55000");
}

TEST_F(ComputeNodesTest, AJoinFilterThinsTheRowsBeforeTheyMove) {
  Sql("CREATE TABLE few WITH (distribution = 'hash(k)') AS SELECT g AS k FROM generate_series(1, "
      "5) g;"
      "CREATE TABLE wide AS SELECT g AS k, g AS v FROM generate_series(1, 200000) g");
  const std::string grouped = "(SELECT k, sum(v) AS s FROM wide GROUP BY k) g";
  const std::string joined = "SELECT max(s) FROM " + grouped + " JOIN few USING (k)";
  EXPECT_EQ(Sql(joined), "5");
  EXPECT_LT(100 * MovedBytes(joined), MovedBytes("SELECT max(s) FROM " + grouped));
}

TEST_F(ComputeNodesTest, AReadThatHasSentNoRowsIsRetried) {
  pool_->doomed = 2;
  EXPECT_EQ(Sql("SELECT count(DISTINCT v), sum(k) FROM h"), "1000,20000100000");
  EXPECT_THAT(pool_->TakeStarted(), SizeIs(3));
}

TEST_F(ComputeNodesTest, AReadThatHasSentRowsFails) {
  client_->StartQuery("SELECT * FROM h");
  Result& result = *client_->NextResult();
  EXPECT_NE(client_->Read(result, 1), "");
  pool_->Lose(1);
  EXPECT_EQ(StateOf([&] { client_->Read(result); }), "40001");
  client_->Sync();
  EXPECT_EQ(Sql("SELECT count(*) FROM h"), "200000");
}

TEST_F(ComputeNodesTest, AWriteThatLosesANodeLeavesNothing) {
  const ptrdiff_t files = StoredFiles();
  pool_->doomed = 3;
  EXPECT_EQ(Sql("INSERT INTO t SELECT k FROM h"), "40001");
  pool_->doomed = 2;
  EXPECT_EQ(Sql("COPY t FROM STDIN", Lines(1, 1'000'000)), "40001");
  EXPECT_EQ(Sql("SELECT count(*) FROM t"), "0");
  EXPECT_EQ(StoredFiles(), files);
}

TEST_F(ComputeNodesTest, OnlyALargeLoadIsSharedBetweenTheNodes) {
  EXPECT_EQ(Sql("COPY t FROM STDIN", Lines(1, 1000)), "COPY 1000");
  EXPECT_THAT(pool_->TakeStarted(), SizeIs(0));
  EXPECT_EQ(Sql("COPY t FROM STDIN (FORMAT csv, HEADER)", "a\r\n" + Lines(1001, 1'000'000, "\r\n")),
            "COPY 999000");
  EXPECT_THAT(pool_->TakeStarted(), SizeIs(3));
  EXPECT_EQ(Sql("SELECT count(DISTINCT a), sum(a) FROM t"), "1000000,500000500000");
}

TEST_F(ComputeNodesTest, ASharedLoadLeasesIdentitiesAndKeepsPartitionsApart) {
  Sql("CREATE TABLE u (id int IDENTITY (5, 2), a int) WITH (DISTRIBUTION = HASH (id),"
      " PARTITION (a RANGE LEFT FOR VALUES (1000, 500000)))");
  pool_->TakeStarted();
  EXPECT_EQ(Sql("COPY u (a) FROM STDIN", Lines(1, 1'000'000)), "COPY 1000000");
  EXPECT_THAT(pool_->TakeStarted(), SizeIs(3));
  EXPECT_EQ(Sql("SELECT count(*), min(id), max(id) FROM (SELECT id FROM u GROUP BY id) ids"),
            "1000000,5,2000003");
  EXPECT_EQ(Sql("CREATE TABLE v (LIKE u) WITH (DISTRIBUTION = HASH (id));"
                "ALTER TABLE u SWITCH PARTITION 2 TO v; SELECT count(*), min(a), max(a) FROM v"),
            "499000,1001,500000");
  Restart();
  EXPECT_EQ(Sql("INSERT INTO u VALUES (0) RETURNING id"), "2000005");
}

TEST_F(ComputeNodesTest, RowsThatGetAnIdentityStayOnTheirNodes) {
  Sql("CREATE TABLE u (id int IDENTITY, v int) WITH (DISTRIBUTION = HASH (id))");
  EXPECT_LT(MovedBytes("INSERT INTO u SELECT v FROM h"), 10'000);
  EXPECT_EQ(Sql("SELECT count(DISTINCT id), max(id) FROM u"), "200000,200000");
}

TEST_F(ComputeNodesTest, ASharedLoadFailsWhenItsIdentitiesRunOut) {
  Sql("CREATE TABLE u (id smallint IDENTITY, a int)");
  EXPECT_EQ(Sql("COPY u (a) FROM STDIN", Lines(1, 1'000'000)), "2200H");
}

TEST_F(ComputeNodesTest, ASharedLoadWaitsForASlowNetwork) {
  pool_->full_answers = 10;
  EXPECT_EQ(Sql("COPY t FROM STDIN", Lines(1, 400'000)), "COPY 400000");
  EXPECT_LE(pool_->full_answers, 0);
  EXPECT_FALSE(pool_->sent_while_full);
}

TEST_F(ComputeNodesTest, ASharedLoadReportsItsFirstBadLine) {
  const ptrdiff_t files = StoredFiles();
  client_->StartQuery("COPY t FROM STDIN");
  Result& result = *client_->NextResult();
  try {
    result.Write(Lines(1, 700'000) + "first\n" + Lines(1, 300'000) + "second\n");
    result.Finish();
    ADD_FAILURE();
  } catch (const SqlError& error) {
    EXPECT_THAT(error.context(), HasSubstr("COPY t, line 700001, column a: \"first\""));
  }
  client_->Sync();
  EXPECT_EQ(Sql("SELECT count(*) FROM t"), "0");
  EXPECT_EQ(StoredFiles(), files);
}

TEST_F(ComputeNodesTest, ASharedLoadIgnoresWhatFollowsTheEndMarker) {
  EXPECT_EQ(Sql("COPY t FROM STDIN", Lines(1, 400'000) + "\\.\n" + Lines(1, 900'000) + "bad\n"),
            "COPY 400000");
  const ptrdiff_t files = StoredFiles();
  Restart();
  EXPECT_EQ(StoredFiles(), files);
}

}  // namespace
}  // namespace threescore
