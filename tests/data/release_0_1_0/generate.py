"""Write this directory's files. Run it with narxlib 0.1.0 installed from a checkout of f172e9e."""

import dataclasses
import inspect
import json
import pkgutil
import re
from pathlib import Path

import numpy as np

import narxlib as nx
from narxlib import study, systems

DIRECTORY = Path(__file__).parent
CHECKOUT = Path(nx.__file__).parents[1]
PAGES = ["README.md", "book/guide.md"]
TEST_LENGTH = 24
MEASURED_LENGTH = 20
# Released, though the API reference does not list them.
UNLISTED_PATHS = [
    "narxlib.matrices.Matrix",
    "narxlib.selectors.genetic.crossed",
    "narxlib.selectors.ramss.update_factors",
]


def generate_datasets():
    """Return the inputs and outputs of each kind of model, by signal name."""
    noise_free = systems.S2.replace(noise=systems.Gaussian(0))
    u, y = systems.S2.generate(500, seed=1)
    spiked = y.copy()
    spiked[[100, 300]] += 4
    second = nx.Model({"y(k-1)": 0.7, "u(k-1)": 0.5}).simulate(y)
    second += 0.02 * np.random.default_rng(0).standard_normal(500)
    datasets = {
        "white_noise": (u, y),
        "coloured_noise": systems.S2.replace(noise=systems.Echoed(0.004, 0.6)).generate(500, 1),
        "output_error": noise_free.measured(systems.Gaussian(0.01)).generate(500, 1),
        "free_run": (u, y),
        "offsets": (u + 300, y + 101_325),
        "spikes": (u, spiked),
    }
    return {
        **{name: ({"u": u}, {"y": y}) for name, (u, y) in datasets.items()},
        "coupled": ({"pump": u}, {"upper": y, "lower": second}),
        "special_names": ({'débit "a" [m^3/s]': u}, {"exp(e)": y}),
    }


def write_model(name, u, y):
    settings = (
        {"terms": systems.S2.model.terms, "focus": "simulation"} if name == "free_run" else {}
    )
    path = DIRECTORY / "models" / f"{name}.json"
    path.parent.mkdir(exist_ok=True)
    nx.identify(u, y, **settings).save(path)
    model = nx.Model.load(path)
    u = {signal: values[-TEST_LENGTH:].round(4).tolist() for signal, values in u.items()}
    y = {signal: values[-TEST_LENGTH:].round(4).tolist() for signal, values in y.items()}
    measured = {signal: values[:MEASURED_LENGTH] for signal, values in y.items()}
    forecast = model.forecast(u, measured)
    return {
        "u": u,
        "y": y,
        "measured_y": measured,
        "simulate": model.simulate(u).tolist(),
        "simulate_from_measured": model.simulate(u, measured).tolist(),
        "predict_1": model.predict(u, y).tolist(),
        "predict_3": model.predict(u, y, horizon=3).tolist(),
        "forecast": [array.tolist() for array in (forecast.mean, forecast.lower, forecast.upper)],
        "text": str(model),
        "summary": model.summary(),
        "latex": model.latex(),
    }


def write_study():
    cells = [study.Cell(systems.S3, nx.FROE(n_terms=size), {"size": size}) for size in (3, 4)]
    path = DIRECTORY / "study.csv"
    study.save(study.run(cells, runs=4, workers=1, progress=False), path)
    table = study.load(path)
    return {
        "columns": table.to_dict("list"),
        "attrs": table.attrs,
        "summary": study.summarise(table, "size").to_dict("list"),
    }


def list_parameters(value):
    """Return the parameters' names, with "*" before those that are keyword-only."""
    if not callable(value) or (inspect.isclass(value) and issubclass(value, Exception)):
        return []
    parameters = inspect.signature(value).parameters.values()
    return [
        f"*{parameter.name}" if parameter.kind == parameter.KEYWORD_ONLY else parameter.name
        for parameter in parameters
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    ]


def describe_members(path, owner):
    """Return the parameters of each documented member of a module or a class, by path."""
    members = {}
    if inspect.ismodule(owner):
        for name in re.findall(r"^([A-Z]\w*)(?::.*)? = ", inspect.getsource(owner), re.MULTILINE):
            if name.isupper():
                members[f"{path}.{name}"] = []
    else:
        _, _, section = (inspect.getdoc(owner) or "").partition("Attributes:\n")
        names = re.findall(r"^    (\w+):", section, re.MULTILINE)
        if dataclasses.is_dataclass(owner):
            names += [field.name for field in dataclasses.fields(owner)]
        members = {f"{path}.{name}": [] for name in names if not name.startswith("_")}
    for name in vars(owner):
        if name.startswith("_"):
            continue
        value = getattr(owner, name)
        is_imported = getattr(value, "__module__", None) != owner.__name__
        if inspect.ismodule(owner) and is_imported and name not in getattr(owner, "__all__", ()):
            continue
        if inspect.getdoc(value):
            members[f"{path}.{name}"] = list_parameters(value)
        if inspect.isclass(value):
            members |= describe_members(f"{path}.{name}", value)
    return members


def describe_api():
    """Return the parameters of each path in the API reference."""
    text = (CHECKOUT / "book" / "api.md").read_text("utf-8")
    api = {path: list_parameters(pkgutil.resolve_name(path)) for path in UNLISTED_PATHS}
    pattern = r"\.\. auto\w+:: ([\w.]+)(\(\))?\n( +:members:)?"
    for path, hidden_signature, has_members in re.findall(pattern, text):
        value = pkgutil.resolve_name(path)
        api[path] = [] if hidden_signature else list_parameters(value)
        if has_members:
            api |= describe_members(path, value)
    return api


def write_json(name, document):
    """Write one line for each key of ``document``."""
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items()]
    (DIRECTORY / name).write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")


if __name__ == "__main__":
    outputs = {name: write_model(name, u, y) for name, (u, y) in generate_datasets().items()}
    write_json("model_outputs.json", outputs)
    write_json("study_outputs.json", write_study())
    write_json("api.json", describe_api())
    for page in PAGES:
        blocks = re.findall(r"```\w+\n.*?```\n", (CHECKOUT / page).read_text("utf-8"), re.DOTALL)
        (DIRECTORY / f"{Path(page).stem.lower()}_blocks.txt").write_text("\n".join(blocks), "utf-8")
