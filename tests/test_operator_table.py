"""The table of operators in docs/platforms.md says what this build's registry says."""

import pathlib
import runpy

import pytest
from infini import ops

TOOL = runpy.run_path(str(pathlib.Path(__file__).parents[1] / "tools/operator_table.py"))
BUILT = TOOL["columns_of"](ops.providers())


@pytest.mark.parametrize("platform", BUILT)
def test_the_column_is_current(platform):
    documented = TOOL["read_table"]()[platform]
    assert documented == BUILT[platform], "run tools/operator_table.py on this build's folder"
