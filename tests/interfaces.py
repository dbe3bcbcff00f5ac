"""Adapters that give the library, the scikit-learn estimator and the command one interface.

Each has ``fit`` and ``simulate``. After ``fit``, ``notice_text`` holds all notices.
"""

import contextlib
import io
import warnings

import numpy as np
import pandas as pd

import narxlib as nx
from narxlib.cli import main
from narxlib.sklearn import NARXRegressor


def create_frame(signals, default_name):
    if signals is None:
        return None
    return pd.DataFrame(signals if isinstance(signals, dict) else {default_name: signals})


def create_recording_frames(u, y):
    """Return each recording's inputs and outputs as DataFrames. A tuple is several recordings."""
    recordings = zip(u, y, strict=True) if isinstance(y, tuple) else [(u, y)]
    return [
        (create_frame(inputs, "u"), create_frame(outputs, "y")) for inputs, outputs in recordings
    ]


def concatenate_with_gaps(frames):
    parts = [part for frame in frames for part in (frame[:1] * np.nan, frame)]
    return pd.concat(parts)[1:]


class LibraryInterface:
    def fit(self, u, y, **settings):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", nx.Notice)
            self.model = self.identify_model(u, y, **settings)
        notices = [warning for warning in caught if issubclass(warning.category, nx.Notice)]
        self.notice_text = " ".join(str(notice.message) for notice in notices)
        return self.model

    def identify_model(self, u, y, **settings):
        return nx.identify(u, y, **settings)

    def simulate(self, u, initial, steps=None):
        return self.model.simulate(u, initial, steps=steps)


class EstimatorInterface(LibraryInterface):
    def __init__(self):
        self.regressor = NARXRegressor()

    def identify_model(self, u, y, **settings):
        inputs, outputs = zip(*create_recording_frames(u, y), strict=True)
        X = None if u is None else concatenate_with_gaps(inputs)
        self.regressor.set_params(**NARXRegressor(**settings).get_params(deep=False))
        return self.regressor.fit(X, concatenate_with_gaps(outputs)).model_

    def simulate(self, u, initial, steps=None):
        return self.regressor.predict(create_frame(u, "u"), initial, steps=steps)


class CommandInterface:
    """Writes to the working directory. A nonzero exit status raises ValueError."""

    def run_command(self, *arguments):
        """Return the standard output, which is also kept as ``stdout``."""
        stdout = io.TextIOWrapper(io.BytesIO(), write_through=True)
        stderr = io.TextIOWrapper(io.BytesIO(), write_through=True)
        with contextlib.redirect_stdout(stdout), contextlib.redirect_stderr(stderr):
            exit_status = main(arguments)
        self.stdout = stdout.buffer.getvalue().decode()
        self.notice_text = stderr.buffer.getvalue().decode()
        if exit_status:
            raise ValueError(self.notice_text)
        return self.stdout

    def fit(self, u, y, **settings):
        arguments = ["--save", "model.json"]
        recordings = create_recording_frames(u, y)
        for index, frames in enumerate(recordings):
            pd.concat(frames, axis=1).to_csv(f"{index}.csv", index=False, na_rep="NaN")
            arguments.append(f"{index}.csv")
        _, outputs = recordings[0]
        for name, setting in {"output": list(outputs), **settings}.items():
            for value in setting if isinstance(setting, list) else [setting]:
                arguments += [f"--{name.replace('_', '-')}", str(value)]
        self.run_command("fit", *arguments)
        self.model = nx.Model.load("model.json")
        return self.model

    def simulate(self, u, initial, steps=None):
        (frames,) = create_recording_frames(u, initial)
        pd.concat(frames, axis=1).to_csv("run.csv", index=False, na_rep="NaN")
        table = self.run_command("simulate", "model.json", "run.csv", "--steps", str(steps or 0))
        return pd.read_csv(io.StringIO(table))[list(self.model.outputs)].squeeze().to_numpy()
