-- Operations, network planning and revenue.

-- scorecard
SELECT carrier, extract(year FROM flown_on) AS in_year, count(*) AS planned, count(cancelled_for) AS cancelled,
       sum(CASE WHEN arrival_delay <= 15 THEN 1 ELSE 0 END) * 100.0 / count(arrival_delay) AS on_time, avg(greatest(departure_delay, 0)) AS mean_delay
FROM flights GROUP BY ROLLUP (carrier, extract(year FROM flown_on)) ORDER BY 1 NULLS LAST, 2 NULLS LAST

-- city_pairs
SELECT least(o.city, d.city) AS one, greatest(o.city, d.city) AS other, count(*) AS n, sum(f.miles) AS flown
FROM flights f JOIN airports o ON o.code = f.origin JOIN airports d ON d.code = f.destination
WHERE o.region <> d.region GROUP BY 1, 2 ORDER BY 3 DESC, 1, 2 LIMIT 30

-- knock_on
SELECT CASE WHEN came_late IS NULL THEN 'first' WHEN came_late > 60 THEN 'very late' WHEN came_late > 15 THEN 'late' ELSE 'on time' END AS inbound,
       count(*) AS n, avg(departure_delay) AS mean_delay
FROM (SELECT departure_delay, lag(arrival_delay) OVER (PARTITION BY tail, flown_on ORDER BY planned_at, flight_id) AS came_late
      FROM flights WHERE tail IS NOT NULL) t
GROUP BY 1 ORDER BY 1

-- worse_than_route
SELECT f.carrier, count(*) AS n FROM flights f
WHERE f.flown_on >= date '2026-01-01' AND f.arrival_delay > 45.001 + (SELECT avg(g.arrival_delay) FROM flights g
                                                                      WHERE g.origin = f.origin AND g.destination = f.destination)
GROUP BY 1 ORDER BY 1

-- connections
SELECT a.destination AS hub, count(*) AS n, sum(CASE WHEN a.arrival_delay > 40 THEN 1 ELSE 0 END) AS at_risk
FROM flights a JOIN flights b ON b.origin = a.destination AND b.flown_on = a.flown_on AND b.carrier = a.carrier
  AND b.planned_at BETWEEN a.planned_at + interval '2 hours' AND a.planned_at + interval '4 hours'
WHERE a.flown_on BETWEEN date '2025-07-01' AND date '2025-07-31' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 15

-- rolling_punctuality
SELECT origin, min(share) AS worst
FROM (SELECT origin, sum(good) OVER w * 1.0 / sum(n) OVER w AS share
      FROM (SELECT origin, flown_on, count(*) AS n, count(*) FILTER (WHERE departure_delay < 15) AS good FROM flights GROUP BY 1, 2) days
      WINDOW w AS (PARTITION BY origin ORDER BY flown_on ROWS 27 PRECEDING)) t
GROUP BY 1 ORDER BY 1

-- local_hours
SELECT extract(hour FROM f.planned_at + a.utc_offset * interval '1 hour') AS local_hour, count(*) AS n, max(f.departure_delay) AS worst
FROM flights f JOIN airports a ON a.code = f.origin GROUP BY 1 ORDER BY 1

-- fleet_use
SELECT coalesce(a.model, 'leased') AS model, count(DISTINCT f.tail) AS planes, count(DISTINCT f.origin) AS bases, sum(f.minutes) AS airborne,
       avg(2026 - a.built) AS age
FROM flights f LEFT JOIN aircraft a ON a.tail = f.tail WHERE f.cancelled_for IS NULL GROUP BY 1 ORDER BY 1

-- dropped_routes
SELECT count(*) AS n
FROM (SELECT carrier, origin, destination, tail FROM flights WHERE flown_on < date '2025-04-01' AND tail IS NOT NULL
      EXCEPT SELECT carrier, origin, destination, tail FROM flights WHERE flown_on >= date '2026-04-01') t

-- yield
SELECT f.carrier, t.cabin, sum(t.fare) AS revenue, sum(t.fare) / sum(f.miles) AS per_mile
FROM tickets t JOIN flights f ON f.flight_id = t.flight_id WHERE f.cancelled_for IS NULL GROUP BY 1, 2 ORDER BY 1, 2

-- booking_curve
SELECT least((f.flown_on - t.booked_on) - (f.flown_on - t.booked_on) % 7, 182) AS days_ahead, t.channel, count(*) AS n, avg(t.fare) AS mean_fare
FROM tickets t JOIN flights f ON f.flight_id = t.flight_id GROUP BY 1, 2 ORDER BY 1, 2

-- fullest
SELECT f.flight_id, f.carrier, f.origin, s.sold, s.revenue
FROM flights f JOIN aircraft a ON a.tail = f.tail
JOIN (SELECT flight_id, count(*) AS sold, sum(fare) AS revenue FROM tickets GROUP BY 1) s ON s.flight_id = f.flight_id
WHERE a.seats < 120 ORDER BY s.revenue DESC, f.flight_id LIMIT 20

-- trip_lengths
SELECT back.flown_on - away.flown_on AS nights, count(*) AS trips
FROM tickets one JOIN tickets two ON two.booking_id = one.booking_id AND one.leg = 1 AND two.leg = 2
JOIN flights away ON away.flight_id = one.flight_id JOIN flights back ON back.flight_id = two.flight_id
WHERE one.channel = 'corporate' GROUP BY 1 ORDER BY 1

-- compensation
SELECT coalesce(p.status, 'none') AS status, count(DISTINCT p.traveller_id) AS people,
       sum(CASE WHEN f.miles < 900 THEN 250 WHEN f.miles < 2200 THEN 400 ELSE 600 END) AS owed
FROM flights f JOIN tickets t ON t.flight_id = f.flight_id JOIN travellers p ON p.traveller_id = t.traveller_id
WHERE f.cancelled_for = 'C' OR (f.arrival_delay >= 180 AND f.origin <> p.home) GROUP BY 1 ORDER BY 1

-- spend_deciles
SELECT decile, count(*) AS people, sum(spent) AS spent, min(trips) AS fewest
FROM (SELECT spent, trips, ntile(10) OVER (ORDER BY spent DESC, traveller_id) AS decile
      FROM (SELECT traveller_id, sum(fare + 35 * bags) AS spent, count(*) AS trips FROM tickets GROUP BY 1) people) t
GROUP BY 1 ORDER BY 1

-- never_upgraded
SELECT p.status, count(*) AS n FROM travellers p
WHERE p.status IS NOT NULL AND EXISTS (SELECT 1 FROM tickets t WHERE t.traveller_id = p.traveller_id AND t.fare > 900)
  AND NOT EXISTS (SELECT 1 FROM tickets t WHERE t.traveller_id = p.traveller_id AND t.cabin = 'business')
GROUP BY 1 ORDER BY 1

-- generations
SELECT floor(extract(year FROM p.born_on) / 10) * 10 AS decade,
       sum(t.fare) FILTER (WHERE t.channel = 'app') AS by_app, sum(t.fare) FILTER (WHERE t.channel = 'website') AS by_web,
       sum(t.fare) FILTER (WHERE t.channel NOT IN ('app', 'website')) AS by_others, avg(t.bags) AS bags
FROM tickets t JOIN travellers p ON p.traveller_id = t.traveller_id GROUP BY 1 ORDER BY 1

-- same_person
SELECT count(*) AS clusters, max(n) AS largest
FROM (SELECT count(*) AS n FROM travellers GROUP BY left(surname, 4), right(replace(replace(phone, '-', ''), ') ', ''), 10) HAVING count(*) > 1) t

-- top_fares
SELECT channel, booked_on, booking_id, fare
FROM (SELECT channel, booked_on, booking_id, fare, dense_rank() OVER (PARTITION BY channel ORDER BY fare DESC) AS place
      FROM tickets WHERE booked_on >= date '2025-06-01') t
WHERE place <= 3 ORDER BY 1, 4, 3

-- one_booking
SELECT t.leg, f.planned_at, f.origin, f.destination, p.surname, t.fare
FROM tickets t JOIN flights f ON f.flight_id = t.flight_id JOIN travellers p ON p.traveller_id = t.traveller_id
WHERE t.booking_id = 70000013013 ORDER BY 1
