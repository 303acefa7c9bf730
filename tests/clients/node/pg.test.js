// node pg and pg-cursor, whose parameters are all untyped text.
// The PG* variables name a database that shop.sql made.
"use strict";

const assert = require("node:assert/strict");
const { test } = require("node:test");
const { Client, Pool } = require("pg");
const Cursor = require("pg-cursor");

function connected(name, body, options = {}) {
  test(name, async () => {
    const client = new Client(options);
    await client.connect();
    try {
      await body(client);
    } finally {
      await client.end();
    }
  });
}

connected("reads values and sends them back", async (client) => {
  const expected = {
    flag: true,
    small: -32768,
    big: "9007199254740993",
    wide: 0.1,
    exact: "-12345.678",
    word: "żółw 🐢",
    bytes: Buffer.from([0, 255, 16]),
    instant: new Date("2024-02-29T11:14:15Z"),
    tree: { b: null },
    numbers: ["1", null, "3"],
    words: ["a b", "c"],
  };
  const names = Object.keys(expected);
  const same = names.map((name, i) => `${name} = $${i + 1}`).join(" AND ");
  const text = `SELECT ${names} FROM kinds WHERE ${same}`;
  const { rows, fields } = await client.query(text, Object.values(expected));
  assert.deepEqual(rows, [expected]);
  assert.deepEqual([fields[4].dataTypeID, fields[4].columnID], [1700, 7]);
});

connected("runs a named statement with a list and a limit", async (client) => {
  const text = "SELECT name FROM customer WHERE id = ANY ($1) ORDER BY id DESC LIMIT $2";
  const names = async (...values) =>
    (await client.query({ name: "some", text, values, rowMode: "array" })).rows.flat();
  assert.deepEqual(await names([1, 2], 1), ["Jürgen"]);
  assert.deepEqual(await names([1, 3], null), ["Noor", "Ada"]);
});

connected("gets a result for each of several statements", async (client) => {
  const results = await client.query(
    "CREATE TEMP TABLE t (n int); INSERT INTO t VALUES (1), (2); DELETE FROM t WHERE n = 1",
  );
  assert.deepEqual(
    results.map(({ command, rowCount }) => [command, rowCount]),
    [["CREATE", null], ["INSERT", 2], ["DELETE", 1]],
  );
  await assert.rejects(client.query("SELECT nope FROM t"), { code: "42703", position: "8" });
});

connected("reads a cursor outside a transaction, and leaves it early", async (client) => {
  const text = "SELECT n FROM generate_series(1, $1::int) n ORDER BY n";
  const whole = client.query(new Cursor(text, [25000]));
  const sizes = [];
  for (let rows; (rows = await whole.read(10000)).length > 0; ) sizes.push(rows.length);
  assert.deepEqual(sizes, [10000, 10000, 5000]);
  const part = client.query(new Cursor(text, [25000]));
  assert.deepEqual(await part.read(2), [{ n: 1 }, { n: 2 }]);
  await part.close();
  assert.deepEqual((await client.query("SELECT 7 AS n")).rows, [{ n: 7 }]);
});

connected(
  "takes a timeout at startup",
  (client) => assert.rejects(client.query("SELECT pg_sleep(200)"), { code: "57014" }),
  { statement_timeout: 50 },
);

test("a pool answers many queries at once", async () => {
  const pool = new Pool({ max: 4 });
  const numbers = [...Array(40).keys()];
  const results = await Promise.all(numbers.map((n) => pool.query("SELECT $1::int AS n", [n])));
  await pool.end();
  assert.deepEqual(results.map(({ rows }) => rows[0].n), numbers);
});
