"""What the tests share."""

import pytest

import trielog

NEEDS = """.decl depends, needs(package: symbol, on: symbol)
.output needs
needs(p, d) :- depends(p, d).
needs(p, e) :- needs(p, d), depends(d, e).
"""


@pytest.fixture
def db() -> trielog.Database:
    """Return a database in which `app` needs `http`, which needs `tls`."""
    database = trielog.Database(NEEDS)
    database.insert("depends", [("app", "http"), ("http", "tls")])
    return database
