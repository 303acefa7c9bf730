-- Billing, grid planning and checks of the data's quality.

-- load_curve
SELECT extract(isodow FROM read_at) > 5 AS weekend, extract(hour FROM read_at) AS hour_of_day, avg(used) AS mean, max(used) AS peak
FROM readings GROUP BY 1, 2 ORDER BY 1, 2
-- ClickHouse
SELECT toDayOfWeek(read_at) > 5 AS weekend, toHour(read_at) AS hour_of_day, avg(used) AS mean, max(used) AS peak
FROM readings GROUP BY 1, 2 ORDER BY 1, 2

-- bills
SELECT m.plan_name, count(DISTINCT m.meter_code) AS customers, sum(r.used * p.price) AS billed
FROM readings r JOIN meters m ON m.meter_code = r.meter_code
JOIN prices p ON p.plan_name = m.plan_name AND r.read_at >= p.valid_from AND r.read_at < p.valid_to
GROUP BY 1 ORDER BY 1

-- overloads
SELECT f.district, count(*) AS hours_over, max(l.drawn - f.capacity) AS worst
FROM (SELECT m.feeder_id, r.read_at, sum(r.used - r.fed_in) AS drawn FROM readings r JOIN meters m ON m.meter_code = r.meter_code
      GROUP BY 1, 2) l
JOIN feeders f ON f.feeder_id = l.feeder_id WHERE l.drawn > f.capacity GROUP BY 1 ORDER BY 1

-- cold_days
SELECT m.plan_name, w.sky, count(*) AS n, covar_pop(r.used, w.temperature) AS together, stddev_samp(r.used) AS spread
FROM readings r JOIN meters m ON m.meter_code = r.meter_code JOIN feeders f ON f.feeder_id = m.feeder_id
JOIN weather w ON w.station_id = f.station_id AND w.seen_at = r.read_at GROUP BY 1, 2 ORDER BY 1, 2

-- gaps
SELECT meter_code, count(*) AS gaps, min(read_at) AS first_gap
FROM (SELECT meter_code, read_at, lead(read_at) OVER (PARTITION BY meter_code ORDER BY read_at) AS later FROM readings) t
WHERE later > read_at + interval '1 hour' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20

-- estimated_runs
SELECT hours, count(*) AS runs
FROM (SELECT count(*) AS hours
      FROM (SELECT meter_code, estimated, row_number() OVER (PARTITION BY meter_code ORDER BY read_at)
                   - row_number() OVER (PARTITION BY meter_code, estimated ORDER BY read_at) AS run
            FROM readings WHERE read_at < timestamp '2026-02-23') numbered
      WHERE estimated GROUP BY meter_code, run) runs
GROUP BY 1 ORDER BY 1

-- day_on_day
SELECT CAST(a.read_at AS date) AS on_day, avg(abs(a.used - b.used)) AS change
FROM readings a JOIN readings b ON b.meter_code = a.meter_code AND b.read_at = a.read_at - interval '1 day'
WHERE a.read_at >= timestamp '2026-03-17' GROUP BY 1 ORDER BY 1

-- outliers
WITH usual AS (SELECT meter_code, avg(voltage) AS mean, stddev_pop(voltage) AS spread FROM readings GROUP BY 1)
SELECT left(r.meter_code, 2) AS maker, count(*) AS n, min(r.voltage) AS lowest
FROM readings r JOIN usual u ON u.meter_code = r.meter_code WHERE abs(r.voltage - u.mean) > 4.321 * u.spread GROUP BY 1 ORDER BY 1

-- histogram
SELECT floor(used * 4) / 4 AS band, count(*) AS n, 100.0 * count(*) / sum(count(*)) OVER () AS share
FROM readings WHERE used IS NOT NULL GROUP BY 1 ORDER BY 1

-- quality
SELECT m.firmware, count(*) - count(r.used) AS missing, sum(CASE WHEN r.flags & 4 <> 0 THEN 1 ELSE 0 END) AS tampered,
       bool_or(r.estimated) AS guessed, bit_or(r.flags) AS seen
FROM readings r JOIN meters m ON m.meter_code = r.meter_code GROUP BY 1 ORDER BY 1
-- ClickHouse
SELECT m.firmware, count(*) - count(r.used) AS missing, countIf(bitAnd(r.flags, 4) <> 0) AS tampered,
       max(r.estimated) AS guessed, groupBitOr(r.flags) AS seen
FROM readings r JOIN meters m ON m.meter_code = r.meter_code GROUP BY 1 ORDER BY 1

-- weekly_register
SELECT week_start, sum(advance) AS total, max(advance) AS most
FROM (SELECT meter_code, date_trunc('week', read_at) AS week_start, max(register) - min(register) AS advance FROM readings GROUP BY 1, 2) t
GROUP BY 1 ORDER BY 1

-- peak_hours
SELECT extract(hour FROM r.read_at) AS hour_of_day, count(*) AS n
FROM readings r WHERE (r.meter_code, r.used) IN (SELECT meter_code, max(used) FROM readings GROUP BY 1) GROUP BY 1 ORDER BY 1

-- silent_meters
SELECT plan_name, count(*) AS n FROM meters
WHERE meter_code NOT IN (SELECT meter_code FROM readings WHERE read_at >= timestamp '2026-03-01' AND used > 0) GROUP BY 1 ORDER BY 1

-- nearby
SELECT m.postcode, sum(r.fed_in) AS fed
FROM readings r JOIN meters m ON m.meter_code = r.meter_code
WHERE 6371 * acos(sin(radians(m.latitude)) * sin(radians(50.1)) + cos(radians(m.latitude)) * cos(radians(50.1)) * cos(radians(m.longitude - 8.7))) < 90
GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 15

-- self_supply
SELECT f.district, m.plan_name, sum(least(coalesce(r.used, 0), r.fed_in)) / nullif(sum(r.used), 0) AS covered,
       sum(greatest(r.fed_in - coalesce(r.used, 0), 0)) AS surplus
FROM readings r JOIN meters m ON m.meter_code = r.meter_code JOIN feeders f ON f.feeder_id = m.feeder_id
GROUP BY GROUPING SETS ((f.district, m.plan_name), (f.district), ()) ORDER BY 1 NULLS LAST, 2 NULLS LAST

-- alarm_codes
SELECT substring(message, position('code=' IN message) + 5, 4) AS code, count(*) AS n, count(DISTINCT meter_code) AS affected,
       avg(extract(epoch FROM cleared_at) - extract(epoch FROM raised_at)) AS mean_seconds
FROM alarms WHERE message NOT LIKE 'level=info%' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20
-- ClickHouse
SELECT substring(message, position('code=' IN message) + 5, 4) AS code, count(*) AS n, count(DISTINCT meter_code) AS affected,
       avg(cleared_at - raised_at) AS mean_seconds
FROM alarms WHERE message NOT LIKE 'level=info%' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 20

-- alarms_and_sags
SELECT a.meter_code IS NOT NULL AS alarmed, s.meter_code IS NOT NULL AS sagged, count(*) AS n
FROM (SELECT DISTINCT meter_code, CAST(raised_at AS date) AS on_day FROM alarms WHERE message LIKE '%phase missing%') a
FULL JOIN (SELECT DISTINCT meter_code, CAST(read_at AS date) AS on_day FROM readings WHERE voltage < 207) s
  ON s.meter_code = a.meter_code AND s.on_day = a.on_day
GROUP BY 1, 2 ORDER BY 1, 2

-- voltage_at_alarm
SELECT m.plan_name, count(*) AS n, count(r.voltage) AS found, avg(r.voltage) AS mean_voltage
FROM alarms a JOIN meters m ON m.meter_code = a.meter_code
LEFT JOIN readings r ON r.meter_code = a.meter_code AND r.read_at = date_trunc('hour', a.raised_at)
WHERE a.cleared_at IS NULL GROUP BY 1 ORDER BY 1

-- open_alarms
SELECT date_trunc('day', changed_at) AS on_day, max(still_open) AS most
FROM (SELECT changed_at, sum(step) OVER (ORDER BY changed_at) AS still_open
      FROM (SELECT raised_at AS changed_at, 1 AS step FROM alarms
            UNION ALL SELECT cleared_at, -1 FROM alarms WHERE cleared_at IS NOT NULL) steps) running
GROUP BY 1 ORDER BY 1

-- one_street
SELECT r.meter_code, r.read_at, r.used, r.voltage
FROM readings r WHERE r.meter_code IN (SELECT meter_code FROM meters WHERE postcode = '13900')
  AND r.read_at BETWEEN timestamp '2026-03-02' AND timestamp '2026-03-09' ORDER BY 1, 2
