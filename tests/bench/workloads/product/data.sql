CREATE MACRO uuid_of(i, salt) AS md5((i * 64 + salt)::text)::uuid::text;
CREATE MACRO member_count() AS $rows // 25;
CREATE MACRO team_count() AS $rows // 400;

CREATE VIEW actions AS
SELECT uuid_of(i, 1) AS action_id,
       CASE WHEN pick(i // 5, 2, 50) > 0 THEN uuid_of(skewed(i // 5, 3, member_count()), 4) END AS member_id,
       timestamp '2025-01-01' + to_milliseconds(i * 31536000000 // $rows + pick(i, 5, 900000)) AS done_at,
       mostly_first(i, 6, ['viewed', 'edited', 'commented', 'searched', 'shared', 'exported', 'invited', 'upgraded']) AS action_name,
       mostly_first(i // 5, 7, ['web', 'desktop', 'ios', 'android', 'api']) AS platform,
       CASE WHEN pick(i, 8, 5) > 0 THEN zipf(i // 2, 9, $rows // 8) END AS document_id,
       zipf(i, 10, 120000) AS duration_ms
FROM range($rows) AS numbers (i);

CREATE VIEW members AS
SELECT uuid_of(i, 4) AS member_id, uuid_of(skewed(i, 11, team_count()), 12) AS team_id,
       coined(pick(i, 13, 900)) || ' ' || coined(pick(i, 14, 40000)) AS full_name,
       mostly_first(i, 15, ['Engineer', 'designer ', 'Manager', 'engineer', 'Analyst', '', 'Designer']) AS job,
       timestamp '2023-07-01' + to_seconds(pick(i, 16, 70000000)) AS signed_up_at,
       CASE WHEN i > 0 AND pick(i, 17, 3) > 0 THEN uuid_of(pick(i, 18, i), 4) END AS invited_by,
       pick(i, 19, 15) = 0 AS is_deleted
FROM range(member_count()) AS numbers (i);

CREATE VIEW teams AS
SELECT uuid_of(i, 12) AS team_id, coined(i) || ' ' || word(i, 20) AS team_name,
       one_of(i, 21, ['media', 'retail', 'finance', 'education', 'health', 'software']) AS industry,
       1 + zipf(i, 22, 2000) AS seats, coined(pick(i, 23, 60)) AS owner_name
FROM range(team_count()) AS numbers (i);

CREATE VIEW contracts AS
SELECT uuid_of(i // 4, 12) AS team_id, first_day + (i % 4 * 200)::int AS starts_on,
       CASE WHEN i % 4 < 3 THEN first_day + (i % 4 * 200 + 200)::int END AS ends_on,
       mostly_first(i, 25, ['free', 'starter', 'business', 'enterprise']) AS tier, skewed(i, 26, 400000) * 0.01 AS monthly_fee
FROM (SELECT i, date '2023-07-01' + pick(i // 4, 24, 300)::int AS first_day FROM range(team_count() * 4) AS numbers (i))
WHERE pick(i, 27, 9) > 0;

-- One line in twenty was loaded twice.
CREATE VIEW invoice_lines AS
SELECT i AS line_id, 'INV-' || lpad((line // 3)::text, 8, '0') AS invoice_number,
       uuid_of(pick(line // 3, 28, team_count()), 12) AS team_id, issued_on,
       CASE WHEN pick(line // 3, 29, 10) > 0 THEN issued_on + skewed(line // 3, 30, 120)::int END AS paid_on,
       ['seats', 'storage', 'support'][1 + line % 3] AS item, 1 + zipf(line, 31, 300) AS quantity,
       (500 + pick(line, 32, 400) * 625) * 0.0001 AS unit_price, one_of(line // 3, 33, [0, 0.077, 0.19, 0.21]) AS tax_rate,
       issued_on + to_seconds(i % 86400) AS loaded_at
FROM (SELECT i, line, date '2024-01-01' + (line // 3 * 3 * 730 // ($rows // 4))::int AS issued_on
      FROM (SELECT i, i - (i % 20 = 19)::int AS line FROM range($rows // 4) AS numbers (i)));

CREATE VIEW months AS
SELECT first_day::date AS month_start, last_day(first_day) AS month_end, strftime(first_day, '%Y-%m') AS label
FROM (SELECT date '2024-01-01' + to_months(i::int) AS first_day FROM range(24) AS numbers (i));
