"""Apache Superset itself, on the sample: the database, datasets, SQL Lab, and a chart."""

import json
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import pytest

from clients.activity import pid_running
from clients.database import Database
from clients.superset_app import Superset, serve

pytestmark = [pytest.mark.slow, pytest.mark.threescore_only, pytest.mark.timeout(900)]

SALES_BY_PRODUCT = """SELECT date_key, channel, category, subcategory, quantity, amount
FROM sales JOIN product USING (product_key)"""
REVENUE = {
    "expressionType": "SIMPLE",
    "aggregate": "SUM",
    "column": {"column_name": "amount"},
    "label": "Revenue",
}


@pytest.fixture(scope="module")
def superset(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Superset]:
    with serve(tmp_path_factory.mktemp("superset")) as started:
        yield started


@pytest.fixture(scope="module")
def warehouse(superset: Superset, sample: Database) -> int:
    """The id under which Superset knows the sample."""
    database = {
        "database_name": "Threescore",
        "sqlalchemy_uri": sample.url,
        "extra": json.dumps({"cost_estimate_enabled": True}),
    }
    assert superset.api("database/test_connection/", database) == {"message": "OK"}
    return int(superset.api("database/", database | {"allow_dml": True})["id"])


@pytest.fixture(scope="module")
def dataset(superset: Superset, warehouse: int) -> int:
    joined = {"table_name": "Sales by product", "sql": SALES_BY_PRODUCT}
    return int(superset.api("dataset/", joined | {"database": warehouse, "schema": "public"})["id"])


def test_syncs_the_sample(superset: Superset, warehouse: int) -> None:
    assert "public" in superset.api(f"database/{warehouse}/schemas/")["result"]
    listed = superset.api(f"database/{warehouse}/tables/?q=(schema_name:public)")["result"]
    columns = {}
    for table in (entry["value"] for entry in listed):
        made = superset.api(
            "dataset/", {"database": warehouse, "schema": "public", "table_name": table}
        )
        found = superset.api(f"dataset/{made['id']}")["result"]["columns"]
        columns[table] = {c["column_name"]: (c["type"], c["is_dttm"]) for c in found}
    assert sorted(columns) == ["customer", "dates", "product", "sales", "sales_staging"]
    assert columns["sales"]["date_key"] == ("DATE", True)
    assert columns["sales"]["amount"] == ("NUMERIC(9, 2)", False)
    sales = superset.api(f"database/{warehouse}/table_metadata/?name=sales&schema=public")
    assert {key["referred_table"] for key in sales["foreignKeys"]} == {
        "customer",
        "dates",
        "product",
    }


@pytest.mark.parametrize(
    ("grain", "buckets"), [("PT1H", 366), ("P1D", 366), ("P1W", 53), ("P1M", 12), ("P3M", 4)]
)
def test_sums_by_a_grain_of_time(
    superset: Superset, dataset: int, sample: Database, grain: str, buckets: int
) -> None:
    axis = {"columnType": "BASE_AXIS", "sqlExpression": "date_key", "label": "é" * 40}
    query = {
        "columns": [axis | {"timeGrain": grain, "expressionType": "SQL"}],
        "metrics": [REVENUE],
        "filters": [{"col": "date_key", "op": "TEMPORAL_RANGE", "val": "2024-01-01 : 2025-01-01"}],
    }
    request = {"datasource": {"id": dataset, "type": "table"}, "queries": [query]}
    (result,) = superset.api("chart/data", request)["result"]
    total = sample.value("SELECT sum(amount) FROM sales WHERE extract(year FROM date_key) = 2024")
    assert len(result["data"]) == buckets
    assert sum(row["Revenue"] for row in result["data"]) == pytest.approx(float(total), rel=1e-12)


def test_sql_lab_runs_and_estimates_a_query(superset: Superset, warehouse: int) -> None:
    sql = "SELECT count(*) AS n, to_timestamp('2024 60', 'YYYY DDD')::date::text AS day FROM sales"
    query = {"database_id": warehouse, "schema": "public", "sql": sql}
    assert superset.api("sqllab/execute/", query)["data"] == [{"n": 1_000_000, "day": "2024-02-29"}]
    (estimate,) = superset.api("sqllab/estimate/", query)["result"]
    assert float(estimate["Total cost"]) > 0


def test_sql_lab_stops_a_query(superset: Superset, warehouse: int, sample: Database) -> None:
    sql = "SELECT max(md5(a.sale_id || '-' || b.sale_id)) AS to_be_stopped FROM sales a, sales b"
    query = {"database_id": warehouse, "schema": "public", "sql": sql, "client_id": "stopped"}
    with ThreadPoolExecutor() as pool:
        started = pool.submit(superset.api, "sqllab/execute/", query)
        pid = pid_running(sample, "to_be_stopped")
        try:
            assert superset.api("query/stop", {"client_id": "stopped"}) == {"result": "OK"}
            started.exception(timeout=60)  # Waits for its end, of whatever kind.
            running = f"SELECT FROM pg_stat_activity WHERE pid = {pid} AND state = 'active'"
            assert sample.rows(running) == []
        finally:
            sample.execute(f"SELECT pg_terminate_backend({pid})")


def test_a_browser_shows_a_chart(
    superset: Superset, dataset: int, sample: Database, pytestconfig: pytest.Config
) -> None:
    form: dict[str, Any] = {
        "viz_type": "echarts_timeseries_bar",
        "x_axis": "date_key",
        "time_grain_sqla": "P1M",
        "metrics": [REVENUE],
        "groupby": ["category"],
        "stack": "Stack",
    }
    chart = {
        "slice_name": "Revenue by month and category",
        "viz_type": form["viz_type"],
        "datasource_id": dataset,
        "datasource_type": "table",
        "params": json.dumps(form),
    }
    first_month = sample.value(f"""SELECT sum(amount)::float8 FROM ({SALES_BY_PRODUCT}) s
                                   WHERE date_key < '2022-02-01' AND category = 'Bikes'""")
    with superset.browser() as page:
        page.get(f"{superset.url}/explore/?slice_id={superset.api('chart/', chart)['id']}")
        assert page.find_element("css selector", "#chart-id-1 canvas").size["width"] > 500
        page.find_element("xpath", "//*[text() = '180 rows']")  # 36 months of 5 categories.
        if screenshot := pytestconfig.getoption("screenshot"):
            time.sleep(3)  # The bars grow.
            page.save_screenshot(screenshot)
        page.find_element("xpath", "//*[@role = 'tab' and . = 'Results']").click()
        assert page.find_element("xpath", f"//*[text() = '{first_month}']")
