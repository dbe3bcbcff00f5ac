"""Execute chapters in parallel: `jupyter-book build` does not offer Sphinx's --jobs."""

import os

# Build the font cache now, or the first chapter may report doing so on stderr.
import matplotlib.font_manager  # noqa: F401

# These keep no state while pages are read, but do not declare parallel_read_safe.
PARALLEL_SAFE_EXTENSIONS = ("sphinx-mathjax-offline", "sphinx_multitoc_numbering")


def enable_parallel_reading(app, config):
    app.parallel = os.cpu_count() or 1
    os.environ.setdefault("OMP_NUM_THREADS", "1")  # avoids oversubscription by BLAS threads
    for name in PARALLEL_SAFE_EXTENSIONS:
        app.extensions[name].parallel_read_safe = True


def disable_parallel_writing(app, env):
    app.parallel = 1  # writing is fast, and not every extension is parallel-safe


def setup(app):
    app.connect("config-inited", enable_parallel_reading)
    app.connect("env-updated", disable_parallel_writing)
    return {"parallel_read_safe": True}
