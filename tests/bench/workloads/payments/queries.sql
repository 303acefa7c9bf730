-- Reports, audits and searches for fraud.

-- volume_in_euros
SELECT date_trunc('quarter', p.paid_at) AS period, p.currency, sum(p.amount * r.to_euro) AS euros
FROM payments p JOIN rates r ON r.currency = p.currency AND r.rate_day = CAST(p.paid_at AS date)
WHERE p.outcome = 'approved' GROUP BY 1, 2 ORDER BY 1, 2

-- decline_rates
SELECT m.trade, p.method, count(*) AS n, count(*) FILTER (WHERE p.outcome = 'declined') AS declined, avg(p.risk) AS mean_risk
FROM payments p JOIN merchants m ON m.merchant_id = p.merchant_id GROUP BY 1, 2 ORDER BY 1, 2

-- fees_abroad
SELECT a.home, m.country, sum(p.amount * m.fee) AS fees
FROM payments p JOIN accounts a ON a.account_id = p.account_id JOIN merchants m ON m.merchant_id = p.merchant_id
WHERE a.home <> m.country AND a.tier <> 'basic' GROUP BY 1, 2 ORDER BY 1, 2

-- disputed_merchants
SELECT m.merchant_name, count(*) AS n, count(d.dispute_id) AS disputed
FROM payments p JOIN merchants m ON m.merchant_id = p.merchant_id LEFT JOIN disputes d ON d.payment_id = p.payment_id
GROUP BY m.merchant_id, m.merchant_name HAVING count(*) > 500 ORDER BY disputed DESC, m.merchant_id LIMIT 25

-- open_disputes
SELECT d.reason, a.tier, count(*) AS n, sum(p.amount) AS at_stake, min(d.opened_on) AS oldest
FROM disputes d JOIN payments p ON p.payment_id = d.payment_id JOIN accounts a ON a.account_id = p.account_id
WHERE d.closed_on IS NULL GROUP BY 1, 2 ORDER BY 1, 2

-- quick_repeats
SELECT method, count(*) AS n
FROM (SELECT method, paid_at, lag(paid_at) OVER (PARTITION BY account_id ORDER BY paid_at, payment_id) AS earlier
      FROM payments WHERE paid_at >= timestamp '2025-07-01') t
WHERE paid_at < earlier + interval '10 minutes' GROUP BY 1 ORDER BY 1

-- last_payment
SELECT outcome, count(*) AS n, sum(amount) AS total
FROM (SELECT outcome, amount, row_number() OVER (PARTITION BY account_id ORDER BY payment_id DESC) AS place FROM payments) t
WHERE place = 1 GROUP BY 1 ORDER BY 1

-- over_limit
SELECT a.tier, count(*) AS months, count(DISTINCT a.account_id) AS holders
FROM (SELECT account_id, date_trunc('month', paid_at) AS period, sum(amount) AS spent FROM payments
      WHERE outcome = 'approved' GROUP BY 1, 2) s
JOIN accounts a ON a.account_id = s.account_id WHERE s.spent > a.credit_limit GROUP BY 1 ORDER BY 1

-- unusual_amounts
SELECT p.currency, count(*) AS n
FROM payments p JOIN (SELECT account_id, avg(amount) AS usual FROM payments GROUP BY 1 HAVING count(*) >= 30) u
  ON u.account_id = p.account_id
WHERE p.amount > 9.37 * u.usual GROUP BY 1 ORDER BY 1

-- dormant_accounts
SELECT a.home, count(*) AS n FROM accounts a
WHERE NOT EXISTS (SELECT 1 FROM payments p WHERE p.account_id = a.account_id AND p.paid_at >= timestamp '2025-10-01')
  AND NOT EXISTS (SELECT 1 FROM transfers t WHERE t.sender_id = a.account_id AND t.sent_on >= date '2025-10-01')
GROUP BY 1 ORDER BY 1

-- passed_on
SELECT count(*) AS chains, count(DISTINCT first_leg.receiver_id) AS middlemen
FROM transfers first_leg JOIN transfers second_leg ON second_leg.sender_id = first_leg.receiver_id
WHERE second_leg.sent_on BETWEEN first_leg.sent_on AND first_leg.sent_on + 3
  AND second_leg.amount BETWEEN first_leg.amount * 0.8 AND first_leg.amount

-- net_flows
SELECT account_id, sum(change) AS net
FROM (SELECT receiver_id AS account_id, amount AS change FROM transfers
      UNION ALL SELECT sender_id, -amount FROM transfers
      UNION ALL SELECT account_id, -amount FROM payments WHERE outcome = 'approved') t
GROUP BY 1 ORDER BY net DESC, account_id LIMIT 20

-- median_ticket
SELECT m.trade, percentile_disc(0.5) WITHIN GROUP (ORDER BY p.amount) AS middle,
       percentile_disc(0.99) WITHIN GROUP (ORDER BY p.amount) AS high
FROM payments p JOIN merchants m ON m.merchant_id = p.merchant_id GROUP BY 1 ORDER BY 1
-- ClickHouse
SELECT m.trade, quantileExact(0.5)(p.amount) AS middle, quantileExact(0.99)(p.amount) AS high
FROM payments p JOIN merchants m ON m.merchant_id = p.merchant_id GROUP BY 1 ORDER BY 1

-- risk_bands
SELECT floor(risk * 20) AS band, count(*) AS n, stddev_samp(CAST(amount AS double precision)) AS spread, max(amount) AS most
FROM payments GROUP BY 1 ORDER BY 1

-- loyal_pairs
SELECT account_id, merchant_id, count(*) AS n, sum(amount) AS total FROM payments
GROUP BY 1, 2 ORDER BY n DESC, 1, 2 LIMIT 30

-- find_reference
SELECT payment_id, paid_at, amount, memo FROM payments WHERE memo LIKE 'Ref 4471%' AND amount > 20 ORDER BY payment_id

-- mail_domains
SELECT substring(a.email FROM position('@' IN a.email) + 1) AS mail_domain, count(DISTINCT a.account_id) AS holders, sum(p.amount) AS total
FROM accounts a JOIN payments p ON p.account_id = a.account_id WHERE p.risk > 0.8 GROUP BY 1 ORDER BY 1

-- left_for_good
SELECT count(*) AS n
FROM (SELECT account_id, merchant_id FROM payments WHERE paid_at < timestamp '2024-07-01'
      EXCEPT SELECT account_id, merchant_id FROM payments WHERE paid_at >= timestamp '2025-07-01') t
-- ClickHouse
SELECT count(*) AS n
FROM (SELECT account_id, merchant_id FROM payments WHERE paid_at < timestamp '2024-07-01 00:00:00'
      EXCEPT DISTINCT SELECT account_id, merchant_id FROM payments WHERE paid_at >= timestamp '2025-07-01 00:00:00') t

-- moving_week
SELECT paid_on, method, sum(total) OVER (PARTITION BY method ORDER BY paid_on ROWS BETWEEN 6 PRECEDING AND CURRENT ROW) AS week_total
FROM (SELECT CAST(paid_at AS date) AS paid_on, method, sum(amount) AS total FROM payments GROUP BY 1, 2) t
ORDER BY 1, 2

-- one_statement
SELECT p.paid_at, m.merchant_name, p.amount, sum(p.amount) OVER (ORDER BY p.payment_id) AS so_far
FROM payments p JOIN merchants m ON m.merchant_id = p.merchant_id JOIN accounts a ON a.account_id = p.account_id
WHERE a.email LIKE 'baba%' AND p.paid_at >= timestamp '2025-01-01' ORDER BY p.payment_id
