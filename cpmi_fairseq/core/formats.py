"""Every stored format carries a name and a version; this reads and writes that stamp."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import read_text, write_text


@dataclass(frozen=True)
class Format:
    name: str
    version: int

    def stamp(self, fields: dict[str, Any]) -> dict[str, Any]:
        return {"format": self.name, "version": self.version, **fields}

    def unstamp(self, stored: Any, where: object) -> dict[str, Any]:
        """The fields of `stored`, if this release can read it."""
        if not isinstance(stored, dict) or stored.get("format") != self.name:
            raise CpmiError(f'{where}: expected an object with "format": "{self.name}"')
        version = stored.get("version")
        if not isinstance(version, int) or not 1 <= version <= self.version:
            raise CpmiError(
                f"{where}: {self.name} version {version!r} is not one that this release reads "
                f"(the newest is {self.version}); upgrade cpmi-fairseq"
            )
        return {key: value for key, value in stored.items() if key not in ("format", "version")}

    def read(self, path: Path) -> dict[str, Any]:
        return self.unstamp(parse_json(read_text(path), path), path)

    def write(self, path: Path, fields: dict[str, Any]) -> None:
        write_text(path, json.dumps(self.stamp(fields), indent=2, ensure_ascii=False) + "\n")


def parse_json(text: str | bytes, where: object) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise CpmiError(f"{where}: not JSON ({error})") from None
