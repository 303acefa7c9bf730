CREATE MACRO flight_count() AS $rows // 3;
CREATE MACRO airport(n) AS chr(65 + (n * 37 % 26)::int) || chr(65 + (n // 26)::int) || chr(65 + (n * 11 % 23)::int);
CREATE MACRO tail_of(n) AS 'N' || (100 + n // 26) || chr(65 + (n % 26)::int) || 'X';
CREATE MACRO day_of(flight) AS date '2025-01-01' + (flight * 540 // flight_count())::int;

CREATE VIEW flights AS
SELECT i AS flight_id, day_of(i) AS flown_on,
       mostly_first(route, 1, ['QA', 'QB', 'QD', 'QE', 'QG', 'QH', 'QK', 'QM', 'QP', 'QT']) AS carrier,
       1 + route % 6000 AS flight_number, CASE WHEN flies THEN tail_of((route * 3 + pick(i, 2, 40)) % 4500) END AS tail,
       airport(skewed(route, 3, 340)) AS origin, airport(skewed(route, 4, 340)) AS destination,
       day_of(i) + to_minutes(300 + 5 * pick(route, 5, 216)) AS planned_at,
       CASE WHEN flies THEN late END AS departure_delay, CASE WHEN flies THEN late + pick(i, 6, 41) - 22 END AS arrival_delay,
       CASE WHEN flies THEN 25 + miles // 8 + pick(i, 7, 20) END AS minutes, miles,
       CASE WHEN NOT flies THEN mostly_first(i, 8, ['W', 'C', 'T']) END AS cancelled_for
FROM (SELECT i, i % 7001 AS route, pick(i, 9, 55) > 0 AS flies, 90 + skewed(i % 7001, 10, 2700) AS miles,
             pick(i, 11, 12) - 8 + CASE WHEN pick(i, 12, 3) = 0 THEN zipf(i, 13, 400) ELSE 0 END AS late
      FROM range(flight_count()) AS numbers (i));

CREATE VIEW tickets AS
SELECT 70000000000 + i // 2 * 13 AS booking_id, 1 + i % 2 AS leg, flight_id, skewed(i // 2, 16, $rows // 9) AS traveller_id,
       mostly_first(i // 2, 17, ['economy', 'economy', 'premium', 'business']) AS cabin, (3900 + skewed(i, 18, 160000)) * 0.01 AS fare,
       skewed(i // 2, 19, 4) AS bags, day_of(first_flight) - zipf(i // 2, 20, 300)::int AS booked_on,
       mostly_first(i // 2, 21, ['website', 'app', 'agency', 'corporate', 'counter']) AS channel
FROM (SELECT i, first_flight, least(first_flight + i % 2 * pick(i, 15, 60000), flight_count() - 1) AS flight_id
      FROM (SELECT i, pick(i // 2, 14, flight_count()) AS first_flight FROM range($rows) AS numbers (i)));

CREATE VIEW travellers AS
SELECT i AS traveller_id, upper(coined(zipf(i, 22, 90000))) AS surname, date '1940-01-01' + pick(i, 23, 29000)::int AS born_on,
       CASE WHEN pick(i, 24, 4) = 0 THEN mostly_first(i, 25, ['silver', 'gold', 'platinum']) END AS status,
       airport(skewed(i, 26, 340)) AS home,
       one_of(i, 27, ['', '+1 ', '1-']) || '(' || (200 + pick(i, 28, 700)) || ') 555-' || lpad(pick(i, 29, 10000)::text, 4, '0') AS phone
FROM range($rows // 9) AS numbers (i);

CREATE VIEW airports AS
SELECT airport(i) AS code, coined(i) || ' ' || word(i, 30) AS city, word(i, 31) AS region, -5 - pick(i, 32, 4) AS utc_offset,
       skewed(i, 33, 2400) AS elevation
FROM range(350) AS numbers (i);

CREATE VIEW aircraft AS
SELECT tail_of(i) AS tail, 'Model ' || (100 + 10 * pick(i, 34, 18)) AS model, 1995 + pick(i, 35, 30) AS built,
       50 + 14 * pick(i, 34, 18) AS seats
FROM range(4400) AS numbers (i);
