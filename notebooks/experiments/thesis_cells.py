"""The configurations of the thesis's chapter 4, under any reading of its unstated settings.

Each function yields a system, a selector and the labels of one configuration.
"""

import settings

from narxlib import systems

# The number of data sets that the runs of a cell share. The thesis seems to use one.
PROTOCOLS = {"one record": 1, "fresh records": None}

FIRST_POLES = [0.1, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95]
POPULATIONS = {
    "S2": [25, 50, 75, 100, 200, 300],
    "S4": [25, 50, 75, 100, 200, 300, 400, 500],
    "S1": [25, 50, 75, 100, 200, 300],
}
TUNED_SETTINGS = {"S1": {"population": 50}, "S4": {"population": 400, "learning_factor": 0.5}}


def iter_overview(reading, system_names=systems.THESIS):
    """Table 4.2."""
    for name in system_names:
        yield systems.THESIS[name], reading.create_selector("C-RaMSS"), {"system": name}


def iter_learning_factors(reading, learning_factors=(0.1, 0.3, 0.5)):
    """Tables 4.2 to 4.4."""
    for learning_factor in learning_factors:
        selector = reading.create_selector("C-RaMSS", learning_factor=learning_factor)
        for name, system in systems.THESIS.items():
            yield system, selector, {"system": name, "learning_factor": learning_factor}


def iter_populations(reading, populations=POPULATIONS):
    """Tables 4.5 to 4.8."""
    for name, sizes in populations.items():
        learning_factor = 0.5 if name == "S4" else 0.1
        for population in sizes:
            selector = reading.create_selector("C-RaMSS", population, learning_factor)
            yield systems.THESIS[name], selector, {"system": name, "population": population}


def iter_comparison(reading, methods=("RaMSS 100", "RaMSS 200", "C-RaMSS")):
    """Tables 4.9 to 4.15."""
    for name, system in systems.THESIS.items():
        selectors = {
            "RaMSS 100": reading.create_selector("RaMSS", population=100),
            "RaMSS 200": reading.create_selector("RaMSS", population=200),
            "C-RaMSS": reading.create_selector("C-RaMSS", **TUNED_SETTINGS.get(name, {})),
        }
        for method in methods:
            yield system, selectors[method], {"system": name, "method": method}


def iter_slow_inputs(reading, first_poles=FIRST_POLES):
    """Tables 4.16 and 4.17."""
    for first_pole in first_poles:
        poles = (first_pole, round(first_pole - 0.05, 2))
        system = systems.S2.replace(input=systems.Slow(poles, reading.input_std))
        for method in ["RaMSS", "C-RaMSS"]:
            labels = {"poles": f"{poles[0]}/{poles[1]}", "method": method}
            yield system, reading.create_selector(method), labels


def create_cells(configurations, protocols=PROTOCOLS, **common_labels):
    """Return a cell for each of `configurations` under each of `protocols`."""
    return [
        settings.create_cell(
            system,
            selector,
            records=PROTOCOLS[protocol],
            **common_labels,
            **labels,
            protocol=protocol,
        )
        for system, selector, labels in configurations
        for protocol in protocols
    ]


def create_fresh_cells(configurations, **common_labels):
    """Return a cell for each of `configurations`, with a new data set in every run."""
    return create_cells(configurations, ["fresh records"], **common_labels)
