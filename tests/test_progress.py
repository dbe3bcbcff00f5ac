"""Progress reports, and interruption by Ctrl-C."""

import os
import signal
import subprocess
import sys
from unittest.mock import Mock

import pytest
from support import generate_first_order

import narxlib as nx
from narxlib._utils import progress

pytestmark = pytest.mark.filterwarnings("error")

ENDLESS_FIT_SCRIPT = """
import signal
import narxlib as nx
signal.signal(signal.SIGINT, signal.default_int_handler)
nx.identify(*nx.systems.S2.generate(500), selector=nx.Genetic(generations=10**9, patience=None))
"""


@pytest.mark.parametrize(
    ("delay_seconds", "enabled", "expected_bar_count"),
    [(1e6, True, 0), (0.0, False, 0), (0.0, True, 1)],
    ids=["before the delay", "disabled", "after the delay"],
)
def test_progress_bar_is_shown_only_if_enabled_and_slow(
    monkeypatch, delay_seconds, enabled, expected_bar_count
):
    bar = Mock(n=0)
    bar_class = Mock(return_value=bar)
    monkeypatch.setattr(progress, "tqdm", bar_class)
    monkeypatch.setattr(progress, "_DISPLAY_DELAY_SECONDS", delay_seconds)
    nx.identify(*generate_first_order(noise=0.1), progress=enabled)
    assert bar_class.call_count == expected_bar_count
    assert bar.close.call_count == expected_bar_count


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.timeout(300)
def test_long_fit_reports_progress_and_stops_on_sigint():
    environment = {name: value for name, value in os.environ.items() if name != "TQDM_DISABLE"}
    command = [sys.executable, "-c", ENDLESS_FIT_SCRIPT]
    with subprocess.Popen(command, stderr=subprocess.PIPE, env=environment) as process:
        try:
            stderr = b""
            while b"choosing terms, step" not in stderr:
                chunk = process.stderr.read1()
                assert chunk, f"the process ended without a progress report: {stderr!r}"
                stderr += chunk
            process.send_signal(signal.SIGINT)
            _, stderr = process.communicate(timeout=60)
            assert b"KeyboardInterrupt" in stderr
        finally:
            process.kill()
