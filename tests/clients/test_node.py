"""node pg and pg-cursor. The tests are in node/."""

from clients import FOLDER
from clients.database import Database, run


def test_pg(shop: Database) -> None:
    output = run("node", "--test-reporter=tap", FOLDER / "node/pg.test.js", env=shop.environment)
    assert "\n# pass 6\n" in output
