"""The TPC-DS tables, with the columns that DuckDB's extension gives them. Facts are hashed on the
item, which joins each sale with its return, and dimensions are replicated."""

from bench import inputs
from bench.engines import Table
from bench.tpc import Suite

HASH_KEYS = {
    "catalog_returns": "cr_item_sk",
    "catalog_sales": "cs_item_sk",
    "inventory": "inv_item_sk",
    "store_returns": "sr_item_sk",
    "store_sales": "ss_item_sk",
    "web_returns": "wr_item_sk",
    "web_sales": "ws_item_sk",
}

# Where the dialects differ, PostgreSQL decides.
AS_IN_POSTGRESQL = (
    "integer_division = true",
    "default_null_order = 'nulls_last_on_asc_first_on_desc'",
)


def tables() -> list[Table]:
    return [
        Table(
            file.stem,
            f"HASH ({HASH_KEYS[file.stem]})" if file.stem in HASH_KEYS else "REPLICATE",
            file.read_text(),
        )
        for file in sorted(inputs.extension_folder("tpcds").glob("*.columns"))
    ]


SUITE = Suite("tpcds", "TPC-DS", range(1, 100), tables, AS_IN_POSTGRESQL, {78: "ratio"})
