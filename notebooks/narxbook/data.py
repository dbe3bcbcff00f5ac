"""Generate a test system's data for any length that a reader requests."""

import functools

import narxlib as nx

# S5 diverges about once in 3,500 samples, so nearly every draw of a much longer data set diverges.
MAX_S5_SAMPLES = 5000


def generate_data(plant, sample_count, seed):
    """Return `u` and `y` from `plant`. Those of S5 have at most `MAX_S5_SAMPLES` samples."""
    if plant.model is nx.systems.S5.model and sample_count > MAX_S5_SAMPLES:
        _report_shortened_data(sample_count)
        sample_count = MAX_S5_SAMPLES
    return plant.generate(sample_count, seed=seed)


@functools.cache  # print once for each length
def _report_shortened_data(sample_count):
    print(f"S5 diverges on long data sets, so it gets {MAX_S5_SAMPLES} samples, not {sample_count}")
