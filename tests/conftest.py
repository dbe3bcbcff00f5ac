import pytest
from hypothesis import settings

import narxlib as nx

# The same examples on every run, and no deadline, since the first call may compile a kernel.
settings.register_profile("narxlib", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("narxlib")

EXPORTED_CLASSES = [getattr(nx, name) for name in nx.__all__ if name[0].isupper()]
SELECTOR_CLASSES = [cls for cls in EXPORTED_CLASSES if hasattr(cls, "select")]


@pytest.fixture(params=SELECTOR_CLASSES, ids=lambda cls: cls.__name__, scope="module")
def selector(request):
    """Each exported selector."""
    return request.param(**({"steps": 4000} if request.param is nx.RJMCMC else {}))
