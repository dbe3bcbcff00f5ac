"""`Model.export`: generated Python and C, against `Model.simulate`."""

import ctypes
import re
import shutil
import subprocess

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import narxlib as nx

SPECIAL_OUTPUT = "=débit */ /* <b> $name \\"
SPECIAL_INPUT = 'a\n#error x\r\x00\u202e \'""" ??/'
MODELS = {
    "S2": nx.systems.S2.model,
    "no input": nx.Model({"1": 0.3, "y(k-1)": 0.9, "y(k-3)^2": -0.2}),
    "static": nx.Model({"u(k)^2": -2.0, "1": 1e-7}),
    "constant": nx.Model({"1": 4.0}),
    "empty": nx.Model({}, inputs=["u"]),
    "unused input": nx.Model({"y(k-1)": 0.5, "b(k)*b(k-4)": 1 / 3}, inputs=["a", "b"]),
    "offsets": nx.Model(
        {"y(k-1)": 0.9999, "y(k-2)*u(k-1)": -0.01, "u(k)": 0.1}, offsets={"y": 101325, "u": -300}
    ),
    "coupled": nx.CoupledModel(
        [
            nx.Model(
                {"a(k-1)": 0.5, "b(k-2)*u(k)": 0.3, "v(k-1)": 1}, output="a", offsets={"a": 50}
            ),
            nx.Model({"a(k-1)^2": -0.1, "u(k-1)": 1}, output="b", offsets={"a": 50}),
        ]
    ),
    "coupled, no input": nx.CoupledModel(
        [nx.Model({"b(k-1)": 0.9, "1": 1}, output="a"), nx.Model({"a(k-2)": -0.9}, output="b")]
    ),
    "special characters": nx.Model(
        {f"{SPECIAL_OUTPUT}(k-1)": 0.5, f"{SPECIAL_INPUT}(k-1)": 1},
        output=SPECIAL_OUTPUT,
        inputs=[SPECIAL_INPUT],
    ),
}
STRICT_FLAGS = ["-Wall", "-Wextra", "-Werror", "-std=c99", "-pedantic"]


def load_python(model, name="narx"):
    """Return the namespace of the exported Python code."""
    namespace = {}
    exec(model.export(name=name), namespace)
    return namespace


@pytest.fixture
def compile_c(tmp_path):
    if not shutil.which("cc"):
        pytest.skip("no C compiler")

    def compile_source(source, *flags):
        (tmp_path / "model.c").write_text(source, encoding="utf-8")
        command = ["cc", *STRICT_FLAGS, *flags, "model.c", "-o", "model"]
        subprocess.run(command, cwd=tmp_path, check=True)
        return tmp_path / "model"

    return compile_source


@pytest.fixture
def load_c(compile_c):
    def load_function(model):
        function = ctypes.CDLL(compile_c(model.export("c"), "-shared", "-fPIC")).narx
        array_type = np.ctypeslib.ndpointer(float, flags="C")
        function.argtypes = [array_type, array_type, ctypes.c_long, ctypes.c_long]
        function.restype = ctypes.c_long
        return function

    return load_function


def generate_signals(model, names, length):
    values = np.random.default_rng(length).uniform(-0.5, 0.5, (length, len(names)))
    values += [model.offsets.get(name, 0) for name in names]
    return values[:, 0].copy() if len(names) == 1 else values


def list_accepted_identifiers(source, language):
    """Return the words of ``source`` that `export` accepts as a function's name."""
    accepted = []
    for name in sorted(set(re.findall(r"\b[A-Za-z]\w*", source, re.ASCII))):
        try:
            MODELS["empty"].export(language, name)
        except ValueError:
            continue
        accepted.append(name)
    return accepted


@pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)
def test_python_and_c_match_simulate(model, load_c):
    python_function = load_python(model)["narx"]
    c_function = load_c(model)
    u = generate_signals(model, model.inputs, 2000)
    for initial_length in (0, model.max_lag + 2):
        initial = generate_signals(model, model.outputs, initial_length)
        arguments = {"u": u} if model.inputs else {"steps": 2000 - initial_length}
        expected = model.simulate(initial=initial if initial_length else None, **arguments)
        actual = python_function(initial=initial, **arguments)
        assert_allclose(actual, expected, rtol=1e-15, atol=1e-12)

        y = np.full(expected.shape, np.nan)
        y[:initial_length] = initial
        assert c_function(u, y, 2000, initial_length) == 2000
        assert_allclose(y, expected, rtol=1e-15, atol=1e-12)


def test_step_and_measure_match_predict():
    model = MODELS["coupled"]
    u = generate_signals(model, model.inputs, 30)
    y = generate_signals(model, model.outputs, 30)
    namespace = load_python(model, "plant")
    state = namespace["plant_rest"]()
    predictions = []
    for inputs, outputs in zip(u, y, strict=True):
        predictions.append(namespace["plant_step"](state, inputs))
        namespace["plant_measure"](state, outputs)
    assert_allclose(predictions[2:], model.predict(u, y)[2:], rtol=1e-14)


def test_two_c_models_compile_into_one_program(compile_c):
    model = nx.Model({"y(k-1)": 0.5, "u(k)": 1}, offsets={"y": 100})
    main = """
        #include <stdio.h>
        int main(void) {
            lag_recent recent = {0};
            double u = 1, y;
            for (int k = 0; k < 3 && lag_step(&recent, &u, &y); k++) printf("%g ", y);
        }
    """
    program = compile_c(model.export("c", "lag") + MODELS["S2"].export("c", "other") + main + "\n")
    assert subprocess.check_output([program], text=True) == "101 101.5 101.75 "


def test_divergence_is_reported(load_c):
    model = nx.Model({"y(k-1)^2": 1})
    with pytest.raises(OverflowError, match="sample 10, the model diverged"):
        load_python(model)["narx"](19, [2])
    y = np.full(20, 2.0)
    assert load_c(model)(np.empty(0), y, 20, 1) == 10
    assert_array_equal(y[:10], 2.0**2.0 ** np.arange(10))


def test_invalid_initial_length_is_rejected(load_c):
    python_function = load_python(MODELS["S2"])["narx"]
    c_function = load_c(MODELS["S2"])
    for initial_length in (1, 6):
        with pytest.raises(ValueError, match="at least 2"):
            python_function([0] * 5, [0] * initial_length)
        assert c_function(np.zeros(5), np.zeros(6), 5, initial_length) == -1


def test_python_accepts_integers_and_unused_gaps():
    function = load_python(nx.Model({"y(k-1)*u(k-1)^2": 1}))["narx"]
    assert function(np.full(3, 2000, np.int16), [np.nan, 1])[1:] == [1, 4e6]


@pytest.mark.parametrize(("language", "comment_marker"), [("python", "#"), ("c", "//")])
def test_each_term_has_one_commented_line(language, comment_marker):
    lines = MODELS["S2"].export(language).splitlines()
    for term in MODELS["S2"].terms:
        assert sum(line.endswith(f"{comment_marker} {term}") for line in lines) == 1


@pytest.mark.parametrize(
    ("language", "name"),
    [
        *(("python", name) for name in ["lambda", "len"]),
        *(("c", name) for name in ["double", "a b", "2x", 3]),
        *(("c", name) for name in ["exp", "sin", "NAN", "sqrtf", "M_PI", "y1"]),
    ],
)
def test_invalid_or_reserved_name_raises(language, name):
    with pytest.raises(ValueError, match=f"name must .* got {name!r}"):
        MODELS["S2"].export(language, name)


@pytest.mark.parametrize("standard", ["c99", "gnu17"])
def test_accepted_c_names_compile(compile_c, standard):
    """Try each word of the generated code and of <math.h>, in one translation unit."""
    model = MODELS["coupled"]
    flag = f"-std={standard}"
    preprocessed = compile_c(model.export("c"), flag, "-E", "-P", "-dD").read_text("utf-8")
    names = list_accepted_identifiers(preprocessed, "c")
    names = [name for name in names if not name.startswith("narx")]
    assert {"recent", "outputs", "u", "k"} <= set(names)
    source = "".join(model.export("c", name) for name in names)
    compile_c(source, flag, "-fsyntax-only")


def test_accepted_python_names_run():
    """Try each word of the generated code, which includes its local and built-in names."""
    model = MODELS["S2"]
    u = generate_signals(model, model.inputs, 10)
    expected = model.simulate(u, [0.1, 0.2])
    names = list_accepted_identifiers(model.export(), "python")
    assert {"recent", "outputs", "u", "k"} <= set(names)
    for name in names:
        function = load_python(model, name)[name]
        assert_allclose(function(u, [0.1, 0.2]), expected, rtol=1e-14, err_msg=name)
        with pytest.raises(OverflowError, match="diverged"):
            function(u * np.inf)


def test_unknown_language_raises():
    with pytest.raises(ValueError, match="'python', 'c'"):
        MODELS["S2"].export("fortran")
