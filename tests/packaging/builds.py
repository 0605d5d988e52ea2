"""What the tests of building and installing have in common."""

import os
import sys

import pytest
from harness.marks import ON_CPU_KERNELS
from harness.programs import ROOT, WARNINGS_AS_IN_PRESETS, run

MARKS = [pytest.mark.builds, *ON_CPU_KERNELS]
PRESET = ["-GNinja", "-DCMAKE_BUILD_TYPE=Release", WARNINGS_AS_IN_PRESETS]


def build(source, folder, *options):
    run("cmake", "-S", source, "-B", folder, *PRESET, *options)
    run("cmake", "--build", folder, CCACHE_BASEDIR=folder)


def newest(pattern):
    found = list(ROOT.glob(f"dist/{pattern}"))
    assert found, "Run `make wheel sdist` first."
    return max(found, key=os.path.getmtime)


class Installation:
    """A new environment outside the checkout, with the package, its extra `llm` and no PyTorch."""

    def __init__(self, folder, url, **variables):
        self.folder = folder
        run(sys.executable, "-m", "venv", "--without-pip", folder)
        pip = [sys.executable, "-m", "pip", "--python", folder]
        run(*pip, "install", "--no-compile", f"InfiniOps[llm] @ {url}", PYTHONPATH="", **variables)
        (self.site,) = folder.glob("lib/*/site-packages")
        self.package = self.site / "infini/ops"
        assert not (self.site / "torch").exists()

    def run(self, program, *arguments, path=()):
        path = os.pathsep.join(map(str, path))
        command = [self.folder / "bin" / program, *arguments]
        return run(*command, cwd=self.folder, PYTHONPATH=path).stdout

    def assert_writes_text(self):
        text = self.run("infini-ops", "generate", "--max-tokens=1", "The capital of France is")
        assert text == "The capital of France is Paris\n"

    def assert_is_complete(self):
        assert (self.package / "py.typed").exists()
        assert (self.package / "torch/__init__.py").exists()
        assert "def gelu(" in (self.package / "_native.pyi").read_text()

    def dynamic_section(self):
        (extension,) = self.package.glob("_native*.so")
        return run("readelf", "--dynamic", extension).stdout
