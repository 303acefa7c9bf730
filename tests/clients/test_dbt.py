"""dbt-postgres itself, on the project in dbt_project/, built twice as its data changes."""

import json
from collections import Counter
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from clients import CACHE, FOLDER
from clients.database import Database, run

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

RESIDENTS = """
CREATE TABLE resident (id int, town text, changed timestamp);
INSERT INTO resident SELECT *, localtimestamp - interval '1 hour'
FROM (VALUES (1, 'Leeds'), (2, 'Lyon'), (3, 'Lyon')) given"""
MOVES = """
UPDATE resident SET town = 'York', changed = localtimestamp WHERE id = 1;
DELETE FROM resident WHERE id = 3"""


class Project:
    def __init__(self, database: Database, output: Path) -> None:
        self.database, self.output = database, output

    def dbt(self, *arguments: str) -> None:
        project = str(FOLDER / "dbt_project")
        environment = self.database.environment | {
            "DO_NOT_TRACK": "1",
            "DBT_VERSION_CHECK": "false",
            "DBT_PROJECT_DIR": project,
            "DBT_PROFILES_DIR": project,
            "DBT_TARGET_PATH": str(self.output),
            "DBT_LOG_PATH": str(self.output),
        }
        run(CACHE / "venv/dbt/bin/dbt", *arguments, env=environment)

    def build(self, last_day: int, *flags: str) -> Counter[str]:
        """Counts the statuses of all that it built."""
        self.dbt(
            "build",
            f"--vars={{last_day: '2024-01-0{last_day}'}}",
            "--event-time-start=2024-01-01",
            f"--event-time-end=2024-01-0{last_day + 1}",
            *flags,
        )
        return Counter(each["status"] for each in self.artifact("run_results")["results"])

    def artifact(self, name: str) -> Any:
        return json.loads((self.output / f"{name}.json").read_text())

    def rows(self, model: str, columns: str = "*") -> list[tuple[Any, ...]]:
        return sorted(self.database.rows(f"SELECT {columns} FROM analytics.{model}"))


@pytest.fixture
def project(database: Database, tmp_path: Path) -> Project:
    database.execute(RESIDENTS)
    return Project(database, tmp_path)


def test_project_is_built_twice(project: Project) -> None:
    database = project.database
    statuses = {"success": 13, "pass": 5, "warn": 1}
    assert project.build(2, "--exclude=tag:distributed") == statuses
    assert project.rows("customers") == [(1, "Ada", Decimal("17.50")), (2, "Noor", Decimal("4.25"))]
    assert project.rows("best_customer") == [("Ada",)]
    assert project.rows("towns") == [("Leeds", 1), ("Lyon", 2)]
    assert project.rows("batched", "id") == [(1,), (2,), (3,)]

    database.execute(MOVES)
    assert project.build(3, "--exclude=tag:distributed") == statuses
    assert project.rows("best_customer") == [("Noor",)]
    assert project.rows("scratch", "id, age") == [(1, 0), (2, 0), (3, 1), (4, 2)]
    assert project.rows("towns") == [("Lyon", 1), ("York", 1)]
    assert project.rows("appended", "id, customer_id") == [(1, None), (2, None), (3, None), (4, 2)]
    assert project.rows("merged") == [(1, Decimal("17.50")), (2, Decimal("24.25"))]
    assert project.rows("replaced") == [(1, date(2024, 1, 2)), (2, date(2024, 1, 3))]
    assert project.rows("batched", "id") == [(1,), (2,), (3,), (4,)]
    history = "id, town, dbt_valid_to IS NULL"
    moved = [(1, "Leeds", False), (1, "York", True), (2, "Lyon", True)]
    assert project.rows("moves_by_time", history) == [*moved, (3, "Lyon", False)]
    assert project.rows("moves_by_value", history) == [*moved, (3, "Lyon", True)]
    assert database.rows("TABLE analytics_dbt_test__audit.no_small_orders") == [(2,)]
    assert database.value("SELECT has_table_privilege('public', 'analytics.customers', 'SELECT')")
    assert database.rows("SELECT relname FROM pg_class WHERE relname ~ '__dbt_(tmp|backup)$'") == []

    project.dbt("source", "freshness")
    assert [each["status"] for each in project.artifact("sources")["results"]] == ["pass"]
    project.dbt("docs", "generate")
    nodes = project.artifact("catalog")["nodes"]
    customers = nodes["model.shop.customers"]
    assert customers["metadata"]["comment"] == "Who buys, and for how much"
    assert customers["columns"]["name"]["comment"] == "As on the customer's card"
    assert customers["columns"]["spent"]["type"] == "numeric(12,2)"
    kinds = [nodes[f"model.shop.{name}"]["metadata"]["type"] for name in ("orders", "towns")]
    assert kinds == ["VIEW", "MATERIALIZED VIEW"]


@pytest.mark.threescore_only
def test_model_picks_its_distribution(project: Project) -> None:
    project.build(3, "--select=+tag:distributed", "--indirect-selection=empty")
    options = "SELECT reloptions FROM pg_class WHERE oid = 'analytics.{}'::regclass"
    assert project.database.value(options.format("hashed")) == ["distribution=hash(customer_id)"]
    assert project.database.value(options.format("replicated")) == ["distribution=replicate"]
    assert project.database.value(options.format("raw_orders")) == ["distribution=round_robin"]
    assert project.rows("hashed", "sum(amount)") == [(Decimal("41.75"),)]
