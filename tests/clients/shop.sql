-- A small database with an object of every kind that clients look for. PostgreSQL runs it too.
CREATE SCHEMA archive;
COMMENT ON SCHEMA archive IS 'Closed years';
CREATE TYPE status AS ENUM ('new', 'paid', 'shipped');
CREATE TYPE address AS (street text, zip integer);
CREATE DOMAIN price AS numeric(9,2) NOT NULL DEFAULT 0 CHECK (VALUE >= 0);
CREATE COLLATION german (provider = icu, locale = 'de');
CREATE SEQUENCE invoice_number START 1000 INCREMENT 10;

CREATE TABLE customer (
  id serial PRIMARY KEY,
  name varchar(40) NOT NULL,
  email text UNIQUE,
  country char(2) DEFAULT 'DE',
  joined date NOT NULL DEFAULT current_date
);
COMMENT ON TABLE customer IS 'People who buy';
COMMENT ON COLUMN customer.name IS 'As printed on invoices';

CREATE TABLE product (
  id integer GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  name text COLLATE german NOT NULL,
  list_price price,
  tags text[],
  stock smallint NOT NULL CHECK (stock >= 0)
);

CREATE TABLE orders (
  id bigint PRIMARY KEY,
  customer_id integer NOT NULL REFERENCES customer ON DELETE CASCADE,
  status status NOT NULL DEFAULT 'new',
  placed timestamptz NOT NULL,
  ship_to address
);
CREATE INDEX orders_by_time ON orders (placed DESC, customer_id);
CREATE INDEX open_orders ON orders (customer_id) WHERE status <> 'shipped';
CREATE UNIQUE INDEX customer_by_email ON customer (lower(email));

CREATE TABLE order_line (
  order_id bigint REFERENCES orders,
  line smallint,
  product_id integer NOT NULL REFERENCES product ON UPDATE RESTRICT,
  quantity integer NOT NULL,
  unit_price numeric(7,2) NOT NULL,
  total numeric(12,2) GENERATED ALWAYS AS (quantity * unit_price) STORED,
  PRIMARY KEY (order_id, line)
);

CREATE TABLE archive."Returned Line" (
  order_id bigint,
  line smallint,
  "Reason" varchar(200),
  CONSTRAINT of_a_line FOREIGN KEY (order_id, line) REFERENCES order_line
);

-- One row of values and one of NULLs.
CREATE TABLE kinds (
  id integer NOT NULL, flag boolean, small smallint, big bigint, single real, wide double precision,
  exact numeric(12,3), word text, bounded varchar(10), padded char(4), bytes bytea, day date,
  clock time, moment timestamp, instant timestamptz, span interval, token uuid, document json,
  tree jsonb, host inet, numbers bigint[], words text[]
);

CREATE VIEW revenue AS
SELECT c.name, sum(l.total) AS total
FROM customer c JOIN orders o ON o.customer_id = c.id JOIN order_line l ON l.order_id = o.id
GROUP BY c.name;
COMMENT ON VIEW revenue IS 'By customer';

CREATE FUNCTION with_tax(amount numeric, rate numeric DEFAULT 0.19) RETURNS numeric
LANGUAGE sql IMMUTABLE AS 'SELECT round(amount * (1 + rate), 2)';
CREATE FUNCTION orders_of(buyer integer) RETURNS TABLE (id bigint, placed timestamptz)
LANGUAGE sql STABLE AS 'SELECT id, placed FROM orders WHERE customer_id = buyer';

INSERT INTO customer (name, email, country, joined) VALUES
  ('Ada', 'ada@example.com', 'GB', '2023-01-15'), ('Jürgen', NULL, 'DE', '2023-06-01'),
  ('Noor', 'noor@example.com', NULL, '2024-02-29');
INSERT INTO product (name, list_price, tags, stock) VALUES
  ('Tent', 240, '{camping,large}', 4), ('Stove', 48.5, '{camping}', 0), ('Sock', 9.99, NULL, 120);
INSERT INTO orders VALUES
  (1, 1, 'shipped', '2024-01-10 09:30+00', '(High Street,1001)'),
  (2, 1, 'paid', '2024-02-11 18:00+00', NULL), (3, 2, 'new', '2024-02-12 07:15+00', NULL),
  (4, 3, 'paid', '2024-07-01 00:00+00', NULL);
INSERT INTO order_line VALUES
  (1, 1, 1, 1, 240), (1, 2, 3, 4, 9.99), (2, 1, 2, 2, 48.5), (3, 1, 3, 10, 8.5), (4, 1, 1, 1, 199);
INSERT INTO kinds VALUES (
  1, true, -32768, 9007199254740993, 1.5, 0.1, -12345.678, 'żółw 🐢', 'ten', 'ab', '\x00ff10',
  '2024-02-29', '13:14:15.5', '2024-02-29 13:14:15.123456', '2024-02-29 13:14:15+02',
  '3 days 04:05:06', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '{"a": [1, 2]}', '{"b": null}',
  '192.0.2.1', '{1,NULL,3}', '{"a b",c}');
INSERT INTO kinds (id) VALUES (2);

CREATE MATERIALIZED VIEW best_seller AS
SELECT product_id, sum(quantity) AS sold FROM order_line GROUP BY product_id;
GRANT SELECT ON product TO PUBLIC;
