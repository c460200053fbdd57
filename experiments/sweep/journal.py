"""What a sweep has done so far: a line of its settings, and then a line for each trial."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pathopt.core.compile import sources_digest
from pathopt.core.errors import PathoptError
from pathopt.core.files import write_text
from pathopt.experiments.sweep.trials import Key, Rows

FORMAT, VERSION = "pathopt-sweep", 1


class Journal:
    """Only where each trial's line starts is held in memory."""

    def __init__(self, file: Path, identity: Mapping[str, Any]) -> None:
        self.file, self.places = file, dict[Key, int]()
        header = {"format": FORMAT, "version": VERSION, "settings": identity}
        if not file.exists():
            write_text(file, json.dumps({**header, "code": sources_digest()}) + "\n")
        with file.open("rb") as stream:
            self._stored = self._require_the_same(_parse(stream.readline()), header)
            while line := stream.readline():
                # A line that a crash cut short is no JSON, and its trial is simply run again.
                if isinstance(entry := _parse(line), dict):
                    self.places[tuple(entry["key"])] = stream.tell() - len(line)

    def require_the_same_code(self) -> None:
        """A sweep can be read by any release, but only its own may add to it."""
        if self.places and self._stored["code"] != sources_digest():
            raise self._other("another version of pathopt")
        if not self.places:
            write_text(self.file, json.dumps({**self._stored, "code": sources_digest()}) + "\n")

    def add(self, key: Key, rows: Rows) -> None:
        line = json.dumps({"key": key, "rows": rows}).encode() + b"\n"
        try:
            with self.file.open("ab") as stream:
                stream.write(b"\n" + line)  # which closes any line that was cut short
                stream.flush()
                self.places[key] = stream.tell() - len(line)
        except OSError as error:
            raise PathoptError(f"cannot write {self.file}: {error.strerror}") from error

    def rows(self, keys: Iterable[Key]) -> Iterator[dict[str, Any]]:
        with self.file.open("rb") as stream:
            for key in filter(self.places.__contains__, keys):
                stream.seek(self.places[key])
                yield from json.loads(stream.readline())["rows"]

    def _require_the_same(self, stored: Any, header: Mapping[str, Any]) -> dict[str, Any]:
        if not isinstance(stored, dict) or (stored.get("format"), stored.get("version")) != (
            FORMAT,
            VERSION,
        ):
            raise PathoptError(f"{self.file} is not a sweep's journal of version {VERSION}")
        if changed := [k for k, v in header["settings"].items() if stored["settings"].get(k) != v]:
            raise self._other(f"other settings: {', '.join(changed)} differ")
        return stored

    def _other(self, source: str) -> PathoptError:
        return PathoptError(
            f"{self.file.parent} holds results of {source}; choose another --out, or delete it"
        )


def _parse(line: bytes) -> Any:
    try:
        return json.loads(line)
    except ValueError:
        return None
