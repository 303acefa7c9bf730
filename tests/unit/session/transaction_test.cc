#include "tests/unit/session/session_fixture.h"

namespace threescore {
namespace {

using testing::ElementsAre;
using TransactionTest = SessionTest;

TEST_F(TransactionTest, OthersSeeChangesOnlyOnceCommitted) {
  Client other(*warehouse_);
  Sql("BEGIN; CREATE TABLE u AS SELECT 1 AS b; INSERT INTO t VALUES (1)");
  EXPECT_EQ(client_->transaction_status(), TransactionStatus::kInBlock);
  EXPECT_EQ(other.Run("TABLE u"), "42P01");
  EXPECT_EQ(other.Run("INSERT INTO t VALUES (2); TABLE t"), "2");
  EXPECT_EQ(Sql("SELECT a FROM t ORDER BY a"), "1;2");
  EXPECT_EQ(Sql("COMMIT"), "COMMIT");
  EXPECT_EQ(other.Run("SELECT sum(a * b) FROM t, u"), "3");
}

TEST_F(TransactionTest, AFailedBlockTakesOnlyItsEnd) {
  EXPECT_EQ(Sql("BEGIN; INSERT INTO t VALUES (1); SELECT 1 / 0"), "22012");
  EXPECT_EQ(client_->transaction_status(), TransactionStatus::kFailed);
  EXPECT_EQ(Sql("SELECT 1"), "25P02");
  EXPECT_EQ(Sql("BEGIN"), "25P02");
  EXPECT_EQ(Sql("COMMIT"), "ROLLBACK");
  EXPECT_EQ(Sql("TABLE t"), "");
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(TransactionTest, AQueryOfSeveralStatementsIsOneTransaction) {
  EXPECT_EQ(Sql("INSERT INTO t VALUES (1); COMMIT; INSERT INTO t VALUES (2); TABLE no"), "42P01");
  EXPECT_THAT(client_->notices, ElementsAre("WARNING: there is no transaction in progress"));
  EXPECT_EQ(Sql("INSERT INTO t VALUES (3); BEGIN; ROLLBACK; TABLE t"), "1");
  EXPECT_EQ(Sql("SELECT 1; CREATE DATABASE d"), "25001");
}

TEST_F(TransactionTest, TheLastTagComesAfterTheCommit) {
  client_->StartQuery("INSERT INTO t VALUES (1)");
  EXPECT_EQ(client_->NextResult()->Finish(), "INSERT 0 1");
  EXPECT_EQ(Client(*warehouse_).Run("TABLE t"), "1");
}

TEST_F(TransactionTest, EverythingUpToSyncIsOneTransaction) {
  client_->Send("INSERT INTO t VALUES (1)");
  EXPECT_EQ(StateOf([&] { client_->Send("INSERT INTO t VALUES (NULL)"); }), "23502");
  client_->Sync();
  client_->Send("INSERT INTO t VALUES (2)");
  EXPECT_EQ(Client(*warehouse_).Run("TABLE t"), "");
  client_->Sync();
  EXPECT_EQ(Client(*warehouse_).Run("TABLE t"), "2");
}

TEST_F(TransactionTest, AConflictAtCommitEndsTheBlock) {
  Sql("CREATE SCHEMA s");
  Sql("BEGIN; SET application_name = lost; CREATE TABLE s.u AS SELECT generate_series(1, 9999)");
  Client(*warehouse_).Run("DROP SCHEMA s");
  EXPECT_EQ(Sql("COMMIT"), "40001");
  EXPECT_EQ(client_->transaction_status(), TransactionStatus::kIdle);
  EXPECT_EQ(Sql("SHOW application_name"), "");
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(TransactionTest, RepeatableReadKeepsTheSnapshotOfItsFirstQuery) {
  Client other(*warehouse_);
  Sql("BEGIN ISOLATION LEVEL REPEATABLE READ");
  other.Run("INSERT INTO t VALUES (1)");
  EXPECT_EQ(Sql("TABLE t"), "1");
  other.Run("INSERT INTO t VALUES (10)");
  EXPECT_EQ(Sql("INSERT INTO t VALUES (100); SELECT sum(a) FROM t"), "101");
  EXPECT_EQ(Sql("COMMIT; SELECT sum(a) FROM t"), "111");

  Sql("BEGIN ISOLATION LEVEL REPEATABLE READ; TABLE t");
  other.Run("INSERT INTO t VALUES (1000)");
  EXPECT_EQ(Sql("TRUNCATE t; COMMIT"), "40001");
}

TEST_F(TransactionTest, APortalLastsUntilItsSavepointIsRolledBack) {
  Sql("BEGIN");
  client_->Prepare("s", "SELECT generate_series(1, 3)", {});
  client_->Prepare("bad", "SELECT 1 / (n - 1) FROM generate_series(1, 3) n", {});
  client_->Bind("older", "s", {}, {});
  client_->Bind("failing", "bad", {}, {});
  EXPECT_EQ(client_->Read(client_->Execute("older"), 1), "1");
  Sql("SAVEPOINT a");
  client_->Bind("newer", "s", {}, {});
  const auto state_of_reading = [&](const std::string& portal) {
    return StateOf([&] { client_->Read(client_->Execute(portal)); });
  };
  EXPECT_EQ(state_of_reading("failing"), "22012");
  EXPECT_EQ(state_of_reading("older"), "25P02");
  Sql("ROLLBACK TO a");
  EXPECT_EQ(state_of_reading("newer"), "34000");
  Sql("ROLLBACK TO a");
  EXPECT_EQ(state_of_reading("failing"), "55000");
  Sql("ROLLBACK TO a");
  EXPECT_EQ(client_->Read(client_->Execute("older")), "2;3");
}

TEST_F(TransactionTest, WhatASavepointUndidIsNotStored) {
  Sql("BEGIN; INSERT INTO t VALUES (1); SAVEPOINT a; INSERT INTO t SELECT generate_series(2, 9999);"
      "ROLLBACK TO a; INSERT INTO t VALUES (3); COMMIT");
  Restart();
  EXPECT_EQ(Sql("SELECT a FROM t ORDER BY a"), "1;3");
}

TEST_F(TransactionTest, SerializableRefusesToWriteOnWhatItReadOnceThatHasChanged) {
  Client other(*warehouse_);
  Sql("CREATE TABLE u (a bigint); CREATE VIEW v AS SELECT count(*) FROM t");
  const auto commit_after_an_insert = [&](std::string_view sql) {
    Sql(fmt::format("BEGIN ISOLATION LEVEL SERIALIZABLE; {}", sql));
    other.Run("INSERT INTO t VALUES (1)");
    return Sql("COMMIT");
  };
  EXPECT_EQ(commit_after_an_insert("INSERT INTO u TABLE v"), "40001");
  EXPECT_EQ(commit_after_an_insert("COPY t TO STDOUT; INSERT INTO u VALUES (1)"), "40001");
  EXPECT_EQ(commit_after_an_insert("SAVEPOINT a; TABLE t; ROLLBACK TO a; TRUNCATE u"), "40001");
  EXPECT_EQ(commit_after_an_insert("TABLE t"), "COMMIT");
  EXPECT_EQ(commit_after_an_insert("TABLE u; INSERT INTO t VALUES (2)"), "COMMIT");
}

TEST_F(TransactionTest, ChecksItsModes) {
  EXPECT_EQ(Sql("SELECT 1; SET TRANSACTION ISOLATION LEVEL REPEATABLE READ"), "25001");
  Sql("SET SESSION CHARACTERISTICS AS TRANSACTION READ ONLY");
  for (const char* sql : {"INSERT INTO t VALUES (1)", "COPY t FROM STDIN", "TRUNCATE t",
                          "DROP TABLE t", "CREATE TABLE u AS SELECT 1", "CREATE SCHEMA s",
                          "CREATE DATABASE d", "EXPLAIN ANALYZE INSERT INTO t VALUES (1)"}) {
    EXPECT_EQ(Sql(sql), "25006") << sql;
  }
  EXPECT_EQ(Sql("BEGIN READ WRITE; INSERT INTO t VALUES (1); COMMIT; TABLE t"), "1");
}

TEST_F(TransactionTest, OnlyWhatWasCommittedSurvivesARestart) {
  Sql("CREATE VIEW v AS SELECT sum(a) FROM t; COPY t FROM STDIN", "1\n2\n");
  Sql("BEGIN; INSERT INTO t VALUES (4)");
  Restart();
  EXPECT_EQ(Sql("TABLE v"), "3");
  EXPECT_EQ(Sql("DROP TABLE t"), "2BP01");
  EXPECT_EQ(Sql("DROP TABLE t CASCADE"), "DROP TABLE");
  EXPECT_EQ(StoredFiles(), 0);
}

TEST_F(TransactionTest, AFailedWriteLeavesNoFiles) {
  EXPECT_EQ(Sql("COPY t FROM STDIN", "1\nx\n"), "22P02");
  EXPECT_EQ(Sql("CREATE TABLE u AS SELECT 1 / (n - 90000) FROM generate_series(1, 90000) n"),
            "22012");
  client_->StartQuery("COPY t FROM STDIN");
  client_->NextResult()->Write("1\n");
  client_->Abort();
  client_->Sync();
  EXPECT_EQ(Sql("TABLE t"), "");
  EXPECT_EQ(Sql("TABLE u"), "42P01");
  EXPECT_EQ(StoredFiles(), 0);
}

}  // namespace
}  // namespace threescore
