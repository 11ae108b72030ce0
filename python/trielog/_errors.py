"""Errors and warnings. The extension module raises these classes by name."""

import inspect
import warnings


class Error(Exception):
    """A call failed, and left the database as it was.

    The message shows the text at fault, if there is one. `file`, `line` and `column` give its
    place, counted from 1.
    """

    def __init__(
        self,
        message: str,
        file: str | None = None,
        line: int | None = None,
        column: int | None = None,
    ) -> None:
        super().__init__(message)
        self.file = file
        self.line = line
        self.column = column


class ProgramError(Error):
    """A program or a query does not pass the checks, or a relation is not declared."""


class FactError(Error):
    """A row does not fit its relation."""


class EvaluationError(Error):
    """A functor has no result. If a Python function raised, that exception is the `__cause__`."""


class FileError(Error):
    """A file could not be read or written."""


class LimitError(Error):
    """A call reached a limit, such as one of `Database.set_limits`."""


class CancelledError(Error):
    """A call was stopped by `Database.cancel`, or by a Ctrl-C whose handler raised nothing."""


class InternalError(Error):
    """A bug in trielog."""


class TrielogWarning(UserWarning):
    """Something is legal but looks like a mistake, such as a header that is read as a row."""


def warn(message: str) -> None:
    """Issue a warning in the name of the nearest caller outside this package."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message.removeprefix("warning: "), TrielogWarning, stacklevel=level)
