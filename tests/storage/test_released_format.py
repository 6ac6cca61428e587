"""Users' databases were built by these scripts. A change to the schema is a new migration."""

import hashlib

import pytest

from pivotmt.storage.schema import MIGRATIONS

RELEASED = {
    "001_base.sql": "0c7ea91e9a6efabd",
    "001_evaluations.sql": "a44c18a623234e5d",
    "001_views.sql": "d801c5522e7ebd9a",
    "001_written_files.sql": "9e6b329be17fce27",
    "002_base.sql": "a770c602e9ff3e74",
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_released_migration_never_changes(name):
    script = (MIGRATIONS / name).read_text(encoding="utf-8")
    assert hashlib.sha256(script.encode()).hexdigest()[:16] == RELEASED[name]
