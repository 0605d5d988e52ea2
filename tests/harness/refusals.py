"""Calls that must raise, and write nothing."""

import re

import pytest

from harness.runners import arrays_in, flagged


def refusals(*rows):
    """Parametrises a test by (arguments, error, message)."""
    return pytest.mark.parametrize(
        ("arguments", "error", "message"), rows, ids=[row[2] for row in rows]
    )


def assert_refused(runner, error, message, *arguments, **keywords):
    """The error names the operator and holds `message`, in which "..." stands for any text."""
    given = list(arrays_in([*arguments, *keywords.values()]))
    before = [array.tobytes() for array in given]
    pattern = ".*".join(map(re.escape, message.split("...")))
    with pytest.raises(error, match=f"^{runner.name}: .*{pattern}"):
        runner.run(*arguments, **keywords)
    assert [array.tobytes() for array in given] == before


def assert_refused_or_flagged(runner, message, cause, *arguments, **keywords):
    """For a bad value in a tensor: the CPU refuses it, and a device raises its error flag."""
    if runner.refuses_bad_indices:
        return assert_refused(runner, ValueError, message, *arguments, **keywords)
    with flagged(cause):
        return runner.run(*arguments, **keywords)
