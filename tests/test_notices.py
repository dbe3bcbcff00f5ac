"""Each notice has its own class, and is attributed to the caller's line."""

import warnings

import numpy as np
import pytest
from support import generate_first_order

import narxlib as nx

U, Y = generate_first_order(noise=0.05)
SPIKED_Y = np.where(np.arange(len(Y)) == 100, 4.0, Y)
CODED_Y = np.where(np.arange(len(Y)) == 100, -9999, Y)
EXPLODING_Y = nx.Model({"y(k-1)": 1.05, "u(k-1)": 1}).simulate(U)
X = np.random.default_rng(0).standard_normal((50, 20))

# Each call is on one line, which its notice must point to.
CALLS = [
    (nx.AliasingNotice, lambda: nx.identify(np.sign(U), Y, selector=nx.FROE())),
    (nx.AliasingNotice, lambda: nx.select(X[:, [0, 0, 1]], X[:, 1])),
    (nx.ConstantInputNotice, lambda: nx.identify({"u": U, "idle": 0 * U}, Y)),
    (nx.ConvergenceNotice, lambda: nx.select(X, X[:, 1], selector=nx.RaMSS(max_iterations=1))),
    (nx.ExplodingOutputNotice, lambda: nx.identify(U, EXPLODING_Y, terms=["y(k-1)"])),
    (nx.InvalidSampleNotice, lambda: nx.identify(U, CODED_Y)),
    (nx.MissingInputNotice, lambda: nx.identify({"u": U, "empty": U * np.nan}, Y)),
    (nx.SpikeNotice, lambda: nx.identify(U, SPIKED_Y)),
]


@pytest.mark.parametrize(("category", "call"), CALLS, ids=[case[0].__name__ for case in CALLS])
def test_notice_has_category_and_caller_location(category, call):
    with warnings.catch_warnings(record=True, action="always") as notices:
        call()
    assert [notice.category for notice in notices] == [category]
    assert issubclass(category, nx.Notice)
    assert notices[0].filename == __file__
    assert notices[0].lineno == call.__code__.co_firstlineno
