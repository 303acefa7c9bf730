"""Go's pgx. The tests are in pgx/."""

from contextlib import chdir

from clients import FOLDER
from clients.database import Database, run


def test_pgx(shop: Database) -> None:
    with chdir(FOLDER / "pgx"):
        output = run("go", "test", "-count=1", "-vet=off", "-v", env={"DATABASE_URL": shop.url})
    assert output.count("--- PASS") == 5
