"""A model of several outputs."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace

from .._utils.checks import check_integer
from ..data import MAX_SIGNALS
from ..terms import EquationSystem
from ..terms.parser import check_signal_names
from ..terms.term import read_terms
from .model import Model


class CoupledModel(Model):
    """Several outputs, simulated jointly. Each equation may use the past of the others.

    It has the methods of `Model`, which take and give one column an output. The terms and
    coefficients are in ``equations[name]``, a `Model` whose inputs include the other outputs.

    >>> first = Model({"b(k-1)": 2}, output="a")
    >>> second = Model({"a(k-1)": 1, "u(k)": 1}, output="b")
    >>> CoupledModel([first, second]).simulate([1, 0, 0])
    array([[0., 1.],
           [2., 0.],
           [0., 2.]])
    """

    def __init__(self, equations: Iterable[Model]) -> None:
        parts = [part for model in equations for part in model.equations.values()]
        check_integer("the number of outputs", len(parts), 2, MAX_SIGNALS)
        outputs = [part.output for part in parts]
        used_names = dict.fromkeys(name for part in parts for name in part.inputs)
        inputs = tuple(name for name in used_names if name not in outputs)
        signals = [*outputs, *inputs]
        check_signal_names(signals)
        offsets = {name: offset for part in parts for name, offset in part.offsets.items()}
        for part in parts:
            for name in part.system.signal_names:
                if part.offsets.get(name, 0) != offsets.get(name, 0):
                    raise ValueError(
                        "coupled equations must measure each signal from the same offset; "
                        f"got {part.offsets.get(name, 0)} and {offsets[name]} for {name}"
                    )
        sample_times = {part.sample_time for part in parts} - {None}
        if len(sample_times) > 1:
            raise ValueError(f"coupled equations must have one sample_time; got {sample_times}")
        parts = [_reorder_factors(part, signals, len(outputs)) for part in parts]
        self._parts = dict(zip(outputs, parts, strict=True))
        joint_equations = tuple(part.system.equations[0] for part in parts)
        self.system = EquationSystem(
            joint_equations, inputs, offsets, next(iter(sample_times), None)
        )
        self.fit_reports = tuple(part.fit_reports[0] for part in parts)

    @property
    def equations(self) -> dict[str, Model]:
        """The model of each output, by its name."""
        return self._parts


def _reorder_factors(part: Model, signals: Sequence[str], output_count: int) -> Model:
    """Return a copy whose factors follow the order of ``signals``; reject outputs at lag 0."""
    terms = tuple(read_terms(part.terms, signals, output_count))
    reordered = copy(part)
    equation = replace(part.system.equations[0], terms=terms)
    reordered.system = replace(part.system, equations=(equation,))
    return reordered
