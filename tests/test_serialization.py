"""`Model.save` and `Model.load`."""

import errno
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pytest

from narxlib import Model, Noise

pytestmark = pytest.mark.filterwarnings("error")

FIRST_ORDER = Model({"y(k-1)": 0.5, "u(k-1)": 1.0})


@pytest.fixture
def model_path(tmp_path):
    """The path of a file that holds `FIRST_ORDER`."""
    path = tmp_path / "model.json"
    FIRST_ORDER.save(path)
    return path


def test_round_trip_is_exact_and_replaces_file(model_path):
    model = Model(
        {"1": 1 / 3, 'débit "a" (k)(k)^2*=z(k-1)': -1e-300},
        output="=z",
        inputs=["unused", 'débit "a" (k)'],
        offsets={"=z": 0.1},
        standard_errors=[0, math.pi],
        noise_variance=2 / 7,
        rows_used=9,
        rows_dropped=1,
    )
    model.save(str(model_path))
    loaded = Model.load(model_path)
    assert loaded.system == model.system
    assert loaded.fit_reports == model.fit_reports
    assert list(model_path.parent.iterdir()) == [model_path]


def test_noise_with_numpy_boolean_saves(model_path):
    Model({"y(k-1)": 0.5}, noise=Noise(on_output=np.True_)).save(model_path)
    assert Model.load(model_path).noise.on_output is True


def test_failed_save_keeps_existing_file(model_path, monkeypatch):
    def write_partially(path, text, **_):
        path.write_bytes(text[:20].encode())
        raise OSError(errno.ENOSPC, "no space left")

    monkeypatch.setattr(Path, "write_text", write_partially)
    with pytest.raises(OSError, match="no space"):
        Model({"y(k-1)^2": 1.0}).save(model_path)
    assert str(Model.load(model_path)) == str(FIRST_ORDER)
    assert list(model_path.parent.iterdir()) == [model_path]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b'{"format": "narxlib model", "vers', "truncated"),
        (pickle.dumps([1]), "not JSON"),
        (b"[" * 100_000, "not JSON"),
        (b"[1, 2]", "not a narxlib model"),
        ({"format": "other"}, "not a narxlib model"),
        ({"version": 2}, "upgrade narxlib"),
        ({"equation": None}, "damaged.*'equation'"),
        ({"equation": {"y(k-1)": "1"}}, "damaged.*coefficient"),
        ({"equation": {"y(k-1)": math.inf}}, "damaged.*coefficient"),
        ({"equation": {"y(k+1)": 1}}, "damaged.*not a term"),
        ({"inputs": [["u"]]}, "damaged.*name"),
        ({"offsets": {"y": []}}, "damaged.*offset"),
        ({"standard_errors": [None, 1]}, "damaged.*standard_errors"),
    ],
    ids=lambda value: value if isinstance(value, str) else "file",
)
def test_load_of_invalid_file_names_path_and_cause(model_path, content, message):
    if isinstance(content, dict):
        content = json.dumps(json.loads(model_path.read_bytes()) | content).encode()
    model_path.write_bytes(content)
    with pytest.raises(ValueError, match=rf"model\.json .*{message}"):
        Model.load(model_path)
