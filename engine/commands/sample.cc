// A chain of outdoor and home stores, from 2022 to 2024. What looks random is a row's number
// squared modulo a prime, twice over.
#include "engine/commands/sample.h"

#include "engine/catalog/access_changes.h"
#include "engine/commands/command.h"
#include "engine/monitoring/session_monitor.h"
#include "engine/parser/parser.h"

namespace threescore::commands {
namespace {

constexpr std::string_view kSampleSql = R"(
CREATE TABLE dates (
  date_key date PRIMARY KEY,
  year smallint NOT NULL,
  quarter smallint NOT NULL,
  month smallint NOT NULL,
  month_name varchar(9) NOT NULL,
  day_name varchar(9) NOT NULL,
  is_weekend boolean NOT NULL
) WITH (DISTRIBUTION = REPLICATE);

INSERT INTO dates
SELECT d, extract(year FROM d), extract(quarter FROM d), extract(month FROM d),
  split_part('January February March April May June July August September October November '
             || 'December', ' ', extract(month FROM d)::int),
  split_part('Monday Tuesday Wednesday Thursday Friday Saturday Sunday', ' ',
             extract(isodow FROM d)::int),
  extract(isodow FROM d) > 5
FROM (SELECT date '2022-01-01' + n AS d FROM generate_series(0, 1095) n) days;

CREATE TABLE customer (
  customer_key int PRIMARY KEY,
  name varchar(40) NOT NULL,
  segment varchar(20) NOT NULL,
  city varchar(20) NOT NULL,
  country varchar(20) NOT NULL,
  first_seen date NOT NULL
) WITH (DISTRIBUTION = REPLICATE);

INSERT INTO customer
SELECT n, 'Customer ' || lpad(n::text, 5, '0'),
  CASE WHEN r % 10 < 6 THEN 'Consumer' WHEN r % 10 < 9 THEN 'Small business' ELSE 'Corporate' END,
  city, country, date '2021-12-31' - (r / 1000 % 1500)::int
FROM (SELECT n, (n * 48271::bigint + 11) * (n * 16807::bigint + 7) % 2147483647 AS r
      FROM generate_series(1, 20000) n) numbers
JOIN (VALUES (0, 13, 'New York', 'United States'), (14, 23, 'Chicago', 'United States'),
             (24, 35, 'Seattle', 'United States'), (36, 44, 'Toronto', 'Canada'),
             (45, 49, 'Vancouver', 'Canada'), (50, 61, 'London', 'United Kingdom'),
             (62, 65, 'Leeds', 'United Kingdom'), (66, 74, 'Berlin', 'Germany'),
             (75, 80, 'Munich', 'Germany'), (81, 88, 'Paris', 'France'),
             (89, 92, 'Lyon', 'France'), (93, 99, 'Sydney', 'Australia')
     ) places (low, high, city, country) ON r / 10 % 100 BETWEEN low AND high;

CREATE TABLE product (
  product_key int PRIMARY KEY,
  name varchar(60) NOT NULL,
  category varchar(20) NOT NULL,
  subcategory varchar(20) NOT NULL,
  list_price numeric(7,2) NOT NULL,
  unit_cost numeric(7,2) NOT NULL
) WITH (DISTRIBUTION = REPLICATE);

INSERT INTO product
SELECT model * 20 + kind,
  split_part('Basic Classic Compact Plus Pro', ' ', model % 5 + 1) || ' ' || item || ' '
    || (100 + model * 10)::text,
  category, subcategory, price * (70 + model * 3) / 100 + 0.99,
  price * (70 + model * 3) * (45 + (kind * 7 + model) % 25) / 10000.0
FROM (VALUES
  (1, 'Bikes', 'Road bikes', 'Road Bike', 900), (2, 'Bikes', 'Mountain bikes', 'Trail Bike', 750),
  (3, 'Bikes', 'Helmets', 'Helmet', 55), (4, 'Bikes', 'Lights', 'Bike Light', 22),
  (5, 'Camping', 'Tents', 'Tent', 240), (6, 'Camping', 'Sleeping bags', 'Sleeping Bag', 110),
  (7, 'Camping', 'Backpacks', 'Backpack', 85), (8, 'Camping', 'Stoves', 'Stove', 48),
  (9, 'Clothing', 'Jackets', 'Jacket', 130), (10, 'Clothing', 'Shoes', 'Shoe', 95),
  (11, 'Clothing', 'Shirts', 'Shirt', 30), (12, 'Clothing', 'Socks', 'Sock', 9),
  (13, 'Electronics', 'Cameras', 'Camera', 420), (14, 'Electronics', 'Watches', 'Watch', 210),
  (15, 'Electronics', 'Headphones', 'Headset', 75), (16, 'Electronics', 'Chargers', 'Charger', 25),
  (17, 'Kitchen', 'Coffee makers', 'Coffee Maker', 120), (18, 'Kitchen', 'Cookware', 'Pan', 45),
  (19, 'Kitchen', 'Knives', 'Knife', 38), (20, 'Kitchen', 'Bottles', 'Bottle', 16)
) kinds (kind, category, subcategory, item, price), generate_series(0, 24) model;

-- Its keys cost nothing, and tell a BI tool how the tables relate.
CREATE TABLE sales (
  sale_id bigint NOT NULL,
  date_key date NOT NULL,
  customer_key int NOT NULL,
  product_key int NOT NULL,
  channel varchar(10) NOT NULL,
  quantity smallint NOT NULL,
  unit_price numeric(7,2) NOT NULL,
  discount numeric(3,2) NOT NULL,
  amount numeric(9,2) NOT NULL,
  PRIMARY KEY (sale_id) NOT ENFORCED,
  FOREIGN KEY (date_key) REFERENCES dates NOT ENFORCED,
  FOREIGN KEY (customer_key) REFERENCES customer NOT ENFORCED,
  FOREIGN KEY (product_key) REFERENCES product NOT ENFORCED
) WITH (DISTRIBUTION = HASH (customer_key));

-- Sales grow over time and move to the web; some customers and the cheaper models sell more.
INSERT INTO sales
SELECT n, date '2022-01-01' + ((n - 1) * (2400000 - n * 2 / 5) / 1824817519)::int,
  customer_key, product_key, channel, quantity, list_price, discount,
  quantity * list_price * (1 - discount)
FROM (
  SELECT n,
    CASE WHEN a % 4 = 0 THEN a / 4 % 3000 ELSE a / 4 % 20000 END + 1 AS customer_key,
    (least(b % 25, b / 25 % 25) * 20 + b / 625 % 20 + 1)::int AS product_key,
    CASE WHEN b / 12500 % 100 < 25 + n / 50000 THEN 'Web'
         WHEN b / 12500 % 100 < 90 THEN 'Store' ELSE 'Phone' END AS channel,
    least(a / 80000 % 5, a / 400000 % 5) + 1 AS quantity,
    greatest(b / 1250000 % 12 - 7, 0) * 0.05 AS discount
  FROM (SELECT n, (r + 101) * (r + 5003) % 2147483647 AS a, (r + 977) * r % 2147483629 AS b
        FROM (SELECT n, (n * n + 12345) * 48271 % 2147483587 AS r
              FROM generate_series(1::bigint, 1000000) n) seeds) draws
) choices JOIN product USING (product_key);

-- The next day's sales, as they would arrive before a load.
CREATE TABLE sales_staging WITH (DISTRIBUTION = ROUND_ROBIN) AS
SELECT sale_id + 1000000 AS sale_id, date '2025-01-01' AS date_key, customer_key, product_key,
  channel, quantity, unit_price, discount, amount
FROM sales WHERE sale_id <= 1200;
)";

}  // namespace

void CreateWithSample(std::vector<Change> blank, CatalogStore& store, const Cluster& cluster,
                      SessionDirectory& sessions, Monitor& monitor,
                      const Cancellation& cancellation) {
  const Database& database = std::get<change::CreateDatabase>(blank.front()).database;
  const std::shared_ptr<const Catalog> catalog = store.Snapshot();
  RequireNamedRoles(blank, *catalog);
  const Role& owner = *catalog->roles.Find(database.owner);
  SessionContext session(store, cluster, sessions, owner, database.oid, {}, {});
  const SessionActivity activity = session.member.activity();
  session.monitor = std::make_shared<SessionMonitor>(
      monitor, SessionRecord{activity.pid, owner.oid, owner.name, "", "", activity.session_start},
      nullptr);
  for (Change& change : blank) session.transaction.Add(std::move(change));
  for (const ast::Statement& statement : Parse(kSampleSql)) {
    cancellation.Check();
    CommandContext context(session, statement, kSampleSql);
    StartCommand(context);
  }
  session.Commit();
}

}  // namespace threescore::commands
