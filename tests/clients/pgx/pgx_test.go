// Go's pgx, which describes and caches each statement, and then uses binary forms.
// DATABASE_URL names a database that shop.sql made.
package pgx_test

import (
	"context"
	"errors"
	"net/netip"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

var ctx = context.Background()

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("got %#v, want %#v", got, want)
	}
}

func connect(t *testing.T) *pgx.Conn {
	conn, err := pgx.Connect(ctx, os.Getenv("DATABASE_URL"))
	check(t, err)
	t.Cleanup(func() { conn.Close(ctx) })
	return conn
}

func execute(t *testing.T, conn *pgx.Conn, sql string) {
	t.Helper()
	_, err := conn.Exec(ctx, sql)
	check(t, err)
}

func value[T any](t *testing.T, conn *pgx.Conn, sql string, arguments ...any) (result T) {
	t.Helper()
	check(t, conn.QueryRow(ctx, sql, arguments...).Scan(&result))
	return result
}

func TestReadsAndSendsValuesInEveryMode(t *testing.T) {
	type kinds struct {
		Flag    bool
		Big     int64
		Exact   float64
		Word    string
		Bytes   []byte
		Moment  time.Time
		Span    time.Duration
		Tree    map[string]any
		Host    netip.Addr
		Words   []string
		Nothing *int32
	}
	want := kinds{true, 9007199254740993, -12345.678, "żółw 🐢", []byte{0, 255, 16},
		time.Date(2024, 2, 29, 13, 14, 15, 123456000, time.UTC), 76*time.Hour + 306*time.Second,
		map[string]any{"b": nil}, netip.MustParseAddr("192.0.2.1"), []string{"a b", "c"}, nil}
	conn := connect(t)
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement,
		pgx.QueryExecModeCacheDescribe, pgx.QueryExecModeDescribeExec, pgx.QueryExecModeExec,
		pgx.QueryExecModeSimpleProtocol} {
		rows, _ := conn.Query(ctx, `
			SELECT flag, big, exact, word, bytes, moment, span, tree, host, words, NULL::int
			FROM kinds WHERE big = $1 AND exact = $2 AND moment = $3 AND words = $4 AND bytes = $5`,
			mode, want.Big, want.Exact, want.Moment, want.Words, want.Bytes)
		got, err := pgx.CollectRows(rows, pgx.RowToStructByPos[kinds])
		check(t, err)
		equal(t, got, []kinds{want})
	}
}

func TestLoadsTypesFromTheCatalog(t *testing.T) {
	type address struct {
		Street string
		Zip    int32
	}
	conn := connect(t)
	for _, name := range []string{"status", "_status", "address", "price"} {
		loaded, err := conn.LoadType(ctx, name)
		check(t, err)
		conn.TypeMap().RegisterType(loaded)
	}
	query := "SELECT ship_to FROM orders WHERE status = ANY ($1)"
	equal(t, value[address](t, conn, query, []string{"shipped"}), address{"High Street", 1001})
}

func TestABatchIsOneTransaction(t *testing.T) {
	conn := connect(t)
	execute(t, conn, "CREATE TEMP TABLE t (n int NOT NULL)")
	send := func(values ...any) error {
		batch := &pgx.Batch{}
		for _, n := range values {
			batch.Queue("INSERT INTO t VALUES ($1)", n)
		}
		return conn.SendBatch(ctx, batch).Close()
	}
	check(t, send(1, 2))
	var failure *pgconn.PgError
	equal(t, errors.As(send(4, nil, 8), &failure), true)
	equal(t, failure.Code, "23502")
	equal(t, value[int](t, conn, "SELECT sum(n) FROM t"), 3)
}

func TestCopiesRowsWithinASavepoint(t *testing.T) {
	conn := connect(t)
	execute(t, conn, "CREATE TEMP TABLE t (n bigint, word text)")
	rows := func(n int) ([]any, error) { return []any{n, "word"}, nil }
	outer, err := conn.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.Serializable})
	check(t, err)
	for _, end := range []func(pgx.Tx, context.Context) error{pgx.Tx.Commit, pgx.Tx.Rollback} {
		inner, err := outer.Begin(ctx)
		check(t, err)
		count, err := inner.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"n", "word"},
			pgx.CopyFromSlice(20000, rows))
		check(t, err)
		equal(t, count, int64(20000))
		check(t, end(inner, ctx))
	}
	check(t, outer.Commit(ctx))
	equal(t, value[int](t, conn, "SELECT sum(n) FROM t"), 199990000)
}

func TestAPoolPingsAndQueries(t *testing.T) {
	pool, err := pgxpool.New(ctx, os.Getenv("DATABASE_URL")+"?search_path=archive")
	check(t, err)
	defer pool.Close()
	check(t, pool.Ping(ctx))
	var schema string
	check(t, pool.QueryRow(ctx, "SELECT current_schema").Scan(&schema))
	equal(t, schema, "archive")
}
