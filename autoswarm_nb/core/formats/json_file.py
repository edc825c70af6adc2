"""Reading a versioned JSON file that may come from anyone. Each ValueError completes "Cannot load FILE: "."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any


def read_json(path: Path, kind: str, most_bytes: int) -> Any:
    with path.open("rb") as file:
        content = file.read(most_bytes + 1)
    if len(content) > most_bytes:
        raise ValueError(f"a {kind} file may have at most {most_bytes:,} bytes.")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"it is not JSON in UTF-8. {error}.") from None


def check_version(data: Mapping[str, Any], field: str, newest: int) -> None:
    if isinstance(version := data.get(field), int) and version > newest:
        raise ValueError(f"{field} is {version}, and this release reads up to {newest}. Upgrade autoswarm_nb.")
