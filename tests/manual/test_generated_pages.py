"""The generated pages say what this build says. A failure gives the command that updates them."""

import sys

import pytest
from harness.programs import ROOT, run


def test_operators_by_platform():
    run(sys.executable, ROOT / "tools/operator_table.py", "--check")


@pytest.mark.needs("cpu")
@pytest.mark.needs("native")
def test_reference():
    run(sys.executable, ROOT / "tools/operator_reference.py", "--check")
