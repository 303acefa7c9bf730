-- Each meter reports every hour for 50 days, and a few reports are lost.
CREATE MACRO meter_count() AS $rows // 1200;
CREATE MACRO code_of(m) AS one_of(m, 1, ['LG', 'EL', 'KM']) || '-' || (10000000 + m * 7919 % 89999999);
CREATE MACRO hour_of(h) AS timestamp '2026-02-09' + to_hours(h);
CREATE MACRO plans() AS ['flat', 'night saver', 'dynamic', 'business', 'heat pump'];

CREATE VIEW readings AS
SELECT code_of(m) AS meter_code, hour_of(h) AS read_at,
       CASE WHEN pick(i, 2, 200) > 0
            THEN (1 + skewed(m, 3, 12)) * (20 + pick(i, 4, 90) + 60 * (h % 24 BETWEEN 17 AND 21)::int) / 256 END AS used,
       CASE WHEN pick(m, 5, 6) = 0 AND h % 24 BETWEEN 8 AND 17 THEN pick(i, 6, 900) / 256 ELSE 0 END AS fed_in,
       (2200 + pick(i, 7, 100) + pick(m, 8, 120) - 400 * (pick(i, 9, 900) = 0)::int) * 0.1 AS voltage,
       pick(m, 10, 40000000) + h * 700 + pick(i, 11, 690) AS register,
       CASE WHEN pick(i, 12, 30) = 0 THEN pick(i, 13, 64) ELSE 0 END AS flags,
       pick(m * 200 + h // 6, 14, 40) = 0 AS estimated
FROM (SELECT i, i % meter_count() AS m, i // meter_count() AS h FROM range($rows) AS numbers (i))
WHERE pick(m * 400 + h // 3, 15, 150) > 0;

CREATE VIEW meters AS
SELECT code_of(i) AS meter_code, pick(i, 16, 400) AS feeder_id, mostly_first(i, 17, plans()) AS plan_name,
       (2 + pick(i, 18, 3)) || '.' || skewed(i, 19, 14) || '.' || pick(i, 20, 4) AS firmware,
       10000 + pick(i, 21, 700) * 13 AS postcode, 48 + pick(i, 22, 40000) / 8192 AS latitude,
       7 + pick(i, 23, 50000) / 8192 AS longitude, date '2015-01-01' + pick(i, 24, 4000)::int AS installed_on
FROM range(meter_count() + 150) AS numbers (i);

CREATE VIEW feeders AS
SELECT i AS feeder_id, coined(i // 16) || ' ' || word(i // 16, 25) AS district, i // 5 AS station_id,
       40 + 10 * pick(i, 26, 5) AS capacity
FROM range(400) AS numbers (i);

CREATE VIEW weather AS
SELECT i % 80 AS station_id, hour_of(i // 80) AS seen_at, (pick(i, 27, 160) + i // 800 - 80) / 8 AS temperature,
       mostly_first(i // 400, 28, ['cloudy', 'clear', 'rain', 'snow']) AS sky
FROM range(80 * 1200) AS numbers (i);

CREATE VIEW prices AS
SELECT plans()[1 + i % 5] AS plan_name, hour_of(i // 5 * 120) AS valid_from, hour_of(i // 5 * 120 + 120) AS valid_to,
       (1800 + pick(i, 29, 1900)) * 0.0001 AS price
FROM range(50) AS numbers (i);

CREATE VIEW alarms AS
SELECT i AS alarm_id, code_of(skewed(i, 30, meter_count())) AS meter_code, raised_at,
       CASE WHEN pick(i, 31, 12) > 0 THEN raised_at + to_seconds(zipf(i, 32, 40000)) END AS cleared_at,
       'level=' || mostly_first(i, 33, ['info', 'warn', 'error']) || ' code=E' || (100 + zipf(i, 34, 300)) || ' '
         || mostly_first(i, 35, ['link lost after', 'clock drift of', 'cover opened for', 'phase missing for'])
         || ' ' || pick(i, 36, 5000) || ' ms' AS message
FROM (SELECT i, hour_of(0) + to_seconds(i * 4320000 // ($rows // 8)) AS raised_at FROM range($rows // 8) AS numbers (i));
