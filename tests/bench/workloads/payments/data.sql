CREATE MACRO currencies() AS ['EUR', 'USD', 'GBP', 'CHF', 'SEK', 'PLN', 'JPY', 'CAD'];
CREATE MACRO land(i, salt) AS mostly_first(i, salt, ['DE', 'FR', 'US', 'GB', 'ES', 'IT', 'SE', 'PL', 'JP']);
CREATE MACRO day_of(i, count) AS date '2024-01-01' + (i * 730 // count)::int;

CREATE VIEW payments AS
SELECT 5000000000 + i AS payment_id, skewed(i, 1, $rows // 20) AS account_id,
       zipf(i, 2, 40000) AS merchant_id,
       timestamp '2024-01-01' + to_seconds(i * 63072000 // $rows) AS paid_at,
       mostly_first(i, 3, currencies()) AS currency, (50 + zipf(i, 4, 200000)) * 0.01 AS amount,
       mostly_first(i, 5, ['chip', 'tap', 'online', 'wallet', 'stripe']) AS method,
       CASE WHEN pick(i, 6, 14) > 0 THEN 'approved' ELSE one_of(i, 7, ['declined', 'reversed', 'timeout']) END
         AS outcome,
       skewed(i, 8, 4096) / 4096 AS risk,
       CASE WHEN pick(i, 9, 3) = 0 THEN 'Ref ' || pick(i, 10, 90000000) || ' ' || word(i, 11) END AS memo
FROM range($rows) AS numbers (i);

CREATE VIEW transfers AS
SELECT i AS transfer_id, sender_id, (sender_id + 1 + zipf(i, 13, 50) * 37) % ($rows // 20) AS receiver_id,
       day_of(i, $rows // 4) AS sent_on, (100 + zipf(i, 14, 2000000)) * 0.01 AS amount
FROM (SELECT i, pick(i, 12, $rows // 20) AS sender_id FROM range($rows // 4) AS numbers (i));

CREATE VIEW disputes AS
SELECT i AS dispute_id, 5000000000 + paid AS payment_id, day_of(paid, $rows) + pick(i, 16, 40)::int AS opened_on,
       CASE WHEN pick(i, 17, 6) > 0 THEN day_of(paid, $rows) + 40 + skewed(i, 18, 90)::int END AS closed_on,
       mostly_first(i, 19, ['not recognised', 'not delivered', 'charged twice', 'wrong amount']) AS reason
FROM (SELECT i, pick(i, 15, $rows) AS paid FROM range($rows // 100) AS numbers (i));

CREATE VIEW accounts AS
SELECT i AS account_id, coined(pick(i, 20, 2000)) || ' ' || coined(pick(i, 21, 60000)) AS holder,
       coined(i) || '.' || pick(i, 22, 100) || '@' || word(zipf(i, 23, 300), 24) || '.example' AS email,
       mostly_first(i, 25, ['basic', 'plus', 'gold', 'private']) AS tier, land(i, 26) AS home,
       date '2012-01-01' + pick(i, 27, 4380)::int AS opened_on, 500 * (1 + skewed(i, 28, 40)) AS credit_limit
FROM range($rows // 20) AS numbers (i);

CREATE VIEW merchants AS
SELECT i AS merchant_id, upper(coined(i)) || ' ' || word(i, 29) || one_of(i, 30, [' Ltd', ' GmbH', '']) AS merchant_name,
       one_of(i, 31, ['grocery', 'fuel', 'travel', 'dining', 'clothing', 'games', 'health', 'utilities']) AS trade,
       land(i, 32) AS country, (20 + pick(i, 33, 250)) * 0.0001 AS fee
FROM range(40000) AS numbers (i);

CREATE VIEW rates AS
SELECT currencies()[1 + i % 8] AS currency, date '2024-01-01' + (i // 8)::int AS rate_day,
       CASE WHEN i % 8 = 0 THEN 1 ELSE (100000 * (i % 8) + pick(i, 34, 50000)) * 0.000001 END AS to_euro
FROM range(731 * 8) AS numbers (i);
