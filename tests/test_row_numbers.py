"""An index of unnamed integers is refused where the data show that it does not describe time."""

import numpy as np
import pandas as pd
import pytest
from support import generate_first_order

import narxlib as nx

pytestmark = pytest.mark.filterwarnings("ignore::narxlib.SamplingNotice")

LABELS = {"descending": np.arange(300)[::-1], "shuffled": np.random.default_rng(0).permutation(300)}


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
# S6 is left out: with its one output lag of 2, it fits about as well backwards in time.
@pytest.mark.parametrize("system", ["S1", "S2", "S3", "S4", "S5"])
def test_rows_in_time_order_with_unsorted_index_raise(system, labels):
    u, y = nx.systems.THESIS[system].generate(300)
    with pytest.raises(ValueError, match=r"appear to be in time order.*reset_index"):
        nx.identify(pd.Series(u, labels), pd.Series(y, labels))


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
@pytest.mark.parametrize("system", nx.systems.THESIS)
def test_reordered_rows_are_sorted_by_their_index(system, labels):
    u, y = nx.systems.THESIS[system].generate(300)
    model = nx.identify(pd.Series(u)[labels], pd.Series(y)[labels], selector=nx.FROE())
    assert str(model) == str(nx.identify(u, y, selector=nx.FROE()))


def test_default_indexes_of_unequal_length_raise():
    u, y = generate_first_order()
    with pytest.raises(ValueError, match="u has 300 samples but y has 299"):
        nx.identify(pd.Series(u), pd.Series(y[1:]))
