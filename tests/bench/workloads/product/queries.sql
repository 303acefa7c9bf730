-- Staging models, their tests, and the metrics of growth and revenue.

-- test_unique
SELECT count(*) AS failures FROM (SELECT action_id FROM actions WHERE action_id IS NOT NULL GROUP BY 1 HAVING count(*) > 1) repeated

-- test_relationship
WITH child AS (SELECT member_id FROM actions WHERE member_id IS NOT NULL), parent AS (SELECT member_id FROM members WHERE NOT is_deleted)
SELECT count(*) AS failures FROM child LEFT JOIN parent ON parent.member_id = child.member_id WHERE parent.member_id IS NULL

-- profile_columns
SELECT count(*) AS n, count(DISTINCT team_id) AS teams, count(DISTINCT invoice_number) AS invoices, min(invoice_number) AS lowest,
       max(length(item)) AS longest, count(*) - count(paid_on) AS unpaid, avg(unit_price) AS mean_price
FROM invoice_lines

-- deduplicate
WITH ranked AS (SELECT *, row_number() OVER (PARTITION BY invoice_number, item ORDER BY loaded_at DESC, line_id) AS place FROM invoice_lines)
SELECT item, count(*) AS n, sum(round(quantity * unit_price * (1 + tax_rate), 2)) AS gross FROM ranked WHERE place = 1 GROUP BY 1 ORDER BY 1

-- surrogate_keys
SELECT count(DISTINCT md5(coalesce(CAST(invoice_number AS text), '') || '-' || coalesce(CAST(line_id AS text), ''))) AS n FROM invoice_lines

-- weekly_active
SELECT date_trunc('week', done_at) AS week_start, platform, count(DISTINCT member_id) AS active, count(*) AS n
FROM actions GROUP BY 1, 2 ORDER BY 1, 2

-- usage_by_job
WITH people AS (SELECT member_id, team_id, coalesce(nullif(lower(trim(job)), ''), 'unknown') AS role_name FROM members)
SELECT t.industry, p.role_name, count(*) AS n, sum(a.duration_ms) AS busy_ms
FROM actions a JOIN people p ON p.member_id = a.member_id JOIN teams t ON t.team_id = p.team_id GROUP BY 1, 2 ORDER BY 1, 2

-- funnel
WITH firsts AS (SELECT member_id, min(CASE WHEN action_name = 'viewed' THEN done_at END) AS viewed,
                       min(CASE WHEN action_name = 'shared' THEN done_at END) AS shared,
                       min(CASE WHEN action_name = 'upgraded' THEN done_at END) AS upgraded
                FROM actions WHERE member_id IS NOT NULL GROUP BY 1)
SELECT count(viewed) AS one, sum(CASE WHEN shared > viewed THEN 1 ELSE 0 END) AS two,
       sum(CASE WHEN shared > viewed AND upgraded > shared THEN 1 ELSE 0 END) AS three
FROM firsts

-- sessions
WITH marked AS (SELECT member_id, done_at, CASE WHEN done_at <= lag(done_at) OVER (PARTITION BY member_id ORDER BY done_at) + interval '30 minutes'
                                                THEN 0 ELSE 1 END AS opens
                FROM actions WHERE member_id IS NOT NULL AND done_at >= timestamp '2025-07-01'),
numbered AS (SELECT member_id, done_at, sum(opens) OVER (PARTITION BY member_id ORDER BY done_at) AS visit FROM marked)
SELECT steps, count(*) AS n FROM (SELECT count(*) AS steps FROM numbered GROUP BY member_id, visit) visits GROUP BY 1 ORDER BY 1

-- retention
WITH active AS (SELECT DISTINCT member_id, extract(month FROM done_at) AS month_number FROM actions WHERE member_id IS NOT NULL)
SELECT a.month_number, count(*) AS active, count(b.member_id) AS stayed
FROM active a LEFT JOIN active b ON b.member_id = a.member_id AND b.month_number = a.month_number + 1 GROUP BY 1 ORDER BY 1

-- recurring_revenue
SELECT m.label, c.tier, count(*) AS n, sum(c.monthly_fee) AS revenue
FROM months m JOIN contracts c ON c.starts_on <= m.month_end AND coalesce(c.ends_on, date '2099-12-31') > m.month_end
GROUP BY 1, 2 ORDER BY 1, 2

-- revenue_movements
WITH monthly AS (SELECT team_id, date_trunc('month', CAST(issued_on AS timestamp)) AS period, sum(quantity * unit_price) AS billed
                 FROM invoice_lines GROUP BY 1, 2),
compared AS (SELECT period, billed, lag(billed) OVER (PARTITION BY team_id ORDER BY period) AS before FROM monthly)
SELECT period, CASE WHEN before IS NULL THEN 'new' WHEN billed > before THEN 'up' ELSE 'down' END AS movement,
       sum(billed - coalesce(before, 0)) AS change
FROM compared GROUP BY 1, 2 ORDER BY 1, 2

-- tier_at_the_time
SELECT coalesce(c.tier, 'none') AS tier, a.action_name, count(*) AS n
FROM actions a JOIN members m ON m.member_id = a.member_id
LEFT JOIN contracts c ON c.team_id = m.team_id AND CAST(a.done_at AS date) >= c.starts_on AND (c.ends_on IS NULL OR CAST(a.done_at AS date) < c.ends_on)
WHERE a.action_name IN ('exported', 'invited', 'upgraded') GROUP BY 1, 2 ORDER BY 1, 2

-- ageing
WITH invoices AS (SELECT invoice_number, team_id, min(issued_on) AS issued_on, sum(quantity * unit_price) AS net
                  FROM invoice_lines WHERE paid_on IS NULL OR paid_on > date '2025-06-30' GROUP BY 1, 2)
SELECT t.owner_name, CASE WHEN date '2025-06-30' - i.issued_on > 90 THEN 'over 90' WHEN date '2025-06-30' - i.issued_on > 30 THEN 'over 30' ELSE 'recent' END AS age,
       sum(i.net) AS owed
FROM invoices i JOIN teams t ON t.team_id = i.team_id WHERE i.issued_on <= date '2025-06-30' GROUP BY 1, 2 ORDER BY 1, 2

-- team_overview
WITH people AS (SELECT team_id, count(*) AS people, max(signed_up_at) AS newest FROM members GROUP BY 1),
used AS (SELECT m.team_id, count(*) AS n, max(a.done_at) AS last_seen FROM actions a JOIN members m ON m.member_id = a.member_id GROUP BY 1),
billed AS (SELECT team_id, sum(quantity * unit_price) AS net FROM invoice_lines GROUP BY 1)
SELECT t.team_id, t.team_name, p.people, p.newest, u.n, u.last_seen, b.net
FROM teams t LEFT JOIN people p ON p.team_id = t.team_id LEFT JOIN used u ON u.team_id = t.team_id LEFT JOIN billed b ON b.team_id = t.team_id
ORDER BY b.net DESC NULLS LAST, t.team_id LIMIT 100

-- inviters
SELECT host.full_name, count(*) AS guests, count(DISTINCT guest.team_id) AS teams
FROM members guest JOIN members host ON host.member_id = guest.invited_by
WHERE EXISTS (SELECT 1 FROM actions a WHERE a.member_id = guest.member_id AND a.action_name = 'upgraded')
GROUP BY host.member_id, host.full_name ORDER BY 2 DESC, host.member_id LIMIT 20

-- shared_documents
SELECT document_id, count(DISTINCT member_id) AS editors, max(done_at) AS last_edit
FROM actions WHERE action_name IN ('edited', 'commented') AND document_id IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 50

-- slow_actions
SELECT action_name, platform, percentile_disc(0.95) WITHIN GROUP (ORDER BY duration_ms) AS slow, avg(duration_ms) AS mean
FROM actions GROUP BY 1, 2 ORDER BY 1, 2
-- ClickHouse
SELECT action_name, platform, quantileExact(0.95)(duration_ms) AS slow, avg(duration_ms) AS mean FROM actions GROUP BY 1, 2 ORDER BY 1, 2

-- one_member
SELECT a.done_at, a.action_id, a.action_name FROM actions a
WHERE a.member_id = (SELECT max(member_id) FROM members WHERE job = 'Analyst') ORDER BY 1 DESC, 2 LIMIT 50

-- new_since
SELECT action_id, member_id, done_at FROM actions
WHERE done_at > (SELECT max(done_at) - interval '6 hours' FROM actions) ORDER BY done_at, action_id
