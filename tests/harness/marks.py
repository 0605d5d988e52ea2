"""The marks that whole test files have in common, as values for `pytestmark`."""

import pytest

ON_CPU_KERNELS = [pytest.mark.needs("cpu"), pytest.mark.needs("native")]
LANGUAGE_MODEL = [*ON_CPU_KERNELS, pytest.mark.big]
WITHOUT_GRADIENTS = [*ON_CPU_KERNELS, pytest.mark.usefixtures("gradients_off")]
