"""A pytest plug-in that gives the engine the `tokenizers` of the first folder in PYTHONPATH.

transformers, with which the tests compare, would refuse that release. So it and the tests
themselves get the environment's own.
"""

import os
import sys

from infini.ops.llm import tokenizer

folder = os.path.abspath(os.environ["PYTHONPATH"].split(os.pathsep)[0])
assert tokenizer.tokenizers.__file__.startswith(folder)
sys.path.remove(folder)
for name in [name for name in sys.modules if name.partition(".")[0] == "tokenizers"]:
    del sys.modules[name]
