"""The table of operators in docs/platforms.md says what this build's registry says."""

import runpy

import pytest
from harness import programs
from infini import ops

TOOL = runpy.run_path(str(programs.ROOT / "tools/operator_table.py"))
BUILT = TOOL["columns_of"](ops.providers())


@pytest.mark.parametrize("platform", BUILT)
def test_the_column_is_current(platform):
    documented = TOOL["read_table"]()[platform]
    assert documented == BUILT[platform], "run tools/operator_table.py on this build's folder"
