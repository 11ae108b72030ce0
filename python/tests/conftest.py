"""What the tests share."""

import signal

import pytest

import trielog

# A shell starts a background job with SIGINT ignored, and some tests press Ctrl-C.
signal.signal(signal.SIGINT, signal.default_int_handler)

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
