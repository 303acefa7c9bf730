#!/usr/bin/env python3
"""Writes engine/system/postgres/*.inc: the names, oids and types that PostgreSQL 15 has built in.

Run it as `tests/sql/with_postgres tools/postgres_catalog.py`.
"""

import json
import pathlib
import subprocess
import textwrap

FOLDER = pathlib.Path(__file__).resolve().parent.parent / "engine/system/postgres"

# Leaves out the families of types that we lack, and with them their functions and operators.
TYPES = """
WITH kept AS (
  SELECT oid FROM pg_type
  WHERE oid < 10000 AND typrelid = 0 AND typname !~ '^_' AND typcategory NOT IN ('G', 'R')
    AND typname !~ 'range|xml|money|macaddr|snapshot|tsvector|tsquery|refcursor|brin|ddl'
), types AS (
  SELECT * FROM pg_type WHERE oid IN (TABLE kept) OR (typname ~ '^_' AND typelem IN (TABLE kept))
), known AS (SELECT array_agg(oid) AS oids FROM types)
"""

RELATIONS = """
SELECT c.oid::int, reltype::int, typarray::int, relkind, relisshared, relname,
  (SELECT string_agg(attname || ' ' || t.typname || CASE WHEN attnotnull THEN '!' ELSE '' END, ' '
                     ORDER BY attnum)
   FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE attrelid = c.oid AND attnum > 0)
FROM pg_class c JOIN pg_type ON pg_type.oid = reltype
WHERE relnamespace = '{}'::regnamespace AND relkind IN ('r', 'v') ORDER BY 1
"""

QUERIES = {
    "pg_catalog": RELATIONS.format("pg_catalog"),
    "information_schema": RELATIONS.format("information_schema"),
    "types": f"""{TYPES}
        SELECT oid::int, typname, typlen, typbyval, typtype, typcategory, typispreferred, typalign,
          typstorage, typelem::int, typarray::int, typcollation::int, typsubscript::int,
          typinput::int, typoutput::int, typreceive::int, typsend::int, typmodin::int,
          typmodout::int, typanalyze::int
        FROM types ORDER BY 1""",
    "functions": f"""{TYPES}
        SELECT oid::int, proname, proargtypes::text, prorettype::int, provolatile
        FROM pg_proc, known
        WHERE oid < 10000 AND proargtypes::oid[] <@ oids AND prorettype = ANY (oids)
          AND (2281 <> ALL (proargtypes) AND prorettype <> 2281
               OR proname ~ '(recv|typanalyze|handler|^internal_in|^internal_out)$')
          AND proname !~ '^(binary_upgrade|RI_|lo_|bt.*cmp|hash.[^a]|in_range|pg_stat_reset)'
          AND proname !~ '_accum|_extended|extended$|_larger|_smaller|_combine|replication'
        ORDER BY 1""",
    "operators": f"""{TYPES}
        SELECT oid::int, oprname, oprleft::int, oprright::int, oprresult::int, oprcode::int,
          oprcom::int, oprnegate::int, oprcanmerge, oprcanhash
        FROM pg_operator, known
        WHERE (oprleft = 0 OR oprleft = ANY (oids)) AND oprright = ANY (oids) ORDER BY 1""",
    "casts": f"""{TYPES}
        SELECT oid::int, castsource::int, casttarget::int, castfunc::int, castcontext, castmethod
        FROM pg_cast, known WHERE ARRAY[castsource, casttarget] <@ oids ORDER BY 1""",
    "operator_classes": f"""{TYPES}
        SELECT c.oid::int, opcname, opcmethod::int, opcintype::int, opcdefault, f.oid::int, opfname
        FROM pg_opclass c JOIN pg_opfamily f ON f.oid = opcfamily, known
        WHERE opcintype = ANY (oids) ORDER BY 1""",
    "zone_abbreviations": "SELECT abbrev, is_dst FROM pg_timezone_abbrevs ORDER BY 1",
}

LETTERS = {"relkind", "typtype", "typcategory", "typalign", "typstorage", "provolatile"}
LETTERS |= {"castcontext", "castmethod"}


def literal(column: str, value: object) -> str:
    if column in LETTERS:
        return f"'{value}'"
    if isinstance(value, str) and len(value) > 60:
        return "".join(f'\n "{line} "' for line in textwrap.wrap(value, 94))
    return json.dumps(value)


def main() -> None:
    for name, query in QUERIES.items():
        command = ["psql", "-XAtc", f"SELECT row_to_json(q) FROM ({query}) q"]
        lines = ["// Written by tools/postgres_catalog.py."]
        for row in subprocess.check_output(command, text=True).splitlines():
            cells = json.loads(row, object_pairs_hook=list)
            entry = "{" + ", ".join(literal(*cell) for cell in cells).replace(" \n", "\n") + "},"
            if len(lines) > 1 and len(lines[-1]) + len(entry) < 100:
                lines[-1] += " " + entry
            else:
                lines.append(entry)
        (FOLDER / f"{name}.inc").write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
