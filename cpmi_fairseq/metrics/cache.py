"""Costly per-summary values, kept on disk so that no run computes one twice."""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.formats import Format
from cpmi_fairseq.metrics.metric import Tallies, Tally

# The version is in the file's name, so releases that differ in it never share a file.
CACHE_FORMAT = Format("cpmi-metric-cache", 1)

_LOCK_WAIT_SECONDS = 60


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def local_files_mark(model: str | None) -> str:
    """A suffix for a signature that changes when a local model's files do; empty for others."""
    if not model or not (path := Path(model)).exists():
        return ""
    files = sorted(path.iterdir()) if path.is_dir() else [path]
    stats = [(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return f"|files:{digest(stats)[:8]}"


class TallyCache:
    """Metric values in an SQLite file that processes can share. It never holds the texts."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / f"{CACHE_FORMAT.name}-{CACHE_FORMAT.version}.sqlite"

    def read(self, keys: list[str]) -> dict[str, Tallies]:
        with self._transaction() as database:
            query = "SELECT key, tallies FROM tallies WHERE key = ?"
            rows = [row for key in keys for row in database.execute(query, [key])]
        return {
            key: {measure: Tally(*tally) for measure, tally in json.loads(stored).items()}
            for key, stored in rows
        }

    def write(self, entries: Mapping[str, Tallies]) -> None:
        rows = [(key, json.dumps(tallies)) for key, tallies in entries.items()]
        with self._transaction() as database:
            database.executemany("INSERT OR REPLACE INTO tallies VALUES (?, ?)", rows)

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with closing(sqlite3.connect(self.path, _LOCK_WAIT_SECONDS)) as database, database:
                database.execute("CREATE TABLE IF NOT EXISTS tallies (key PRIMARY KEY, tallies)")
                yield database
        except sqlite3.Error as error:
            raise CpmiError(f"{self.path}: {error}; delete the file, or use --no-cache") from None
