"""A SQLite file of finished runs."""

import json
import os
import sqlite3
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from .cell import Row

_LOCK_TIMEOUT_SECONDS = 60  # several studies may write to one file


class Checkpoint:
    """Rows by their cell's fingerprint and run index. Without a ``path`` they stay in memory."""

    def __init__(self, path: str | os.PathLike[str] | None) -> None:
        if path is not None:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
        self._connection = sqlite3.connect(path or ":memory:", timeout=_LOCK_TIMEOUT_SECONDS)
        self._connection.execute(
            "CREATE TABLE IF NOT EXISTS runs (key, run, row, PRIMARY KEY (key, run))"
        )

    def read_rows(self, key: str, run_count: int) -> dict[int, Row]:
        """Return the stored rows among the first ``run_count``, by ascending run index."""
        query = "SELECT run, row FROM runs WHERE key = ? AND run < ? ORDER BY run"
        cursor = self._connection.execute(query, (key, run_count))
        return {run_index: json.loads(text) for run_index, text in cursor}

    def write_rows(self, key: str, rows: Iterable[Row]) -> None:
        """Store ``rows`` in one transaction."""
        entries = [(key, row["run"], json.dumps(row, default=np.generic.item)) for row in rows]
        with self._connection:
            self._connection.executemany("INSERT OR IGNORE INTO runs VALUES (?, ?, ?)", entries)

    def close(self) -> None:
        """Close the file."""
        self._connection.close()
