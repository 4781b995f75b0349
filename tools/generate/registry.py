"""The registry: every function, type and constant of the driver, as data.

registry/ holds what the extractor found in NVIDIA's headers, and written/ what they cannot tell.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent

# One function, type, field or constant. docs/table.md lists the keys.
Item = dict[str, Any]


def read_json(path: str) -> Any:
    return json.loads((HERE / path).read_text(encoding="utf-8"))


def to_json(items: list[Item]) -> str:
    """Puts an item, a field or an enumerator a line, so that a new release of CUDA makes a readable diff."""

    def lines(item: Any, indent: str) -> str:
        key = next((key for key in ("fields", "values") if key in item), None)
        if key is None:
            return indent + json.dumps(item)
        head = json.dumps({k: v for k, v in item.items() if k != key})[:-1]
        members = ",\n".join(lines(member, indent + "  ") for member in item[key])
        return f'{indent}{head}, "{key}": [\n{members}]}}'

    return "[\n" + ",\n".join(lines(item, "") for item in items) + "\n]\n"


def refresh(path: Path, text: str, check: bool) -> bool:
    """Returns whether a file is stale, and rewrites it unless this is only a check."""
    stale = not path.exists() or path.read_text(encoding="utf-8") != text
    if stale and not check:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8", newline="\n")
    return stale


def split_export(export: str) -> tuple[str, int, str]:
    """Splits cuMemcpyHtoD_v2_ptds into ("cuMemcpyHtoD", 2, "_ptds")."""
    match = re.fullmatch(r"(\w+?)(?:_v(\d+))?(_ptds|_ptsz|)", export)
    assert match
    return match[1], int(match[2] or 1), match[3]


def enumerators(types: list[Item], enum: str) -> list[tuple[str, int]]:
    return [(name, value) for item in types if item["name"] == enum for name, value in item["values"]]


def pointer_typedef(function: Item) -> str:
    """cuMemcpyHtoD_v2_ptds, from CUDA 7.0, has the type PFN_cuMemcpyHtoD_v7000_ptds."""
    base, _, stream = split_export(function["export"])
    return f"PFN_{base}_v{function['since']}{stream}"


@dataclass
class Registry:
    functions: list[Item]
    types: list[Item]
    constants: list[Item]
    names: list[Item]
    attributes: list[Item]
    cuda12: dict[str, list[Item]]
    supplement: Item
    error_texts: dict[str, str]

    @staticmethod
    def load() -> "Registry":
        supplement = read_json("written/supplement.json")
        return Registry(
            functions=read_json("registry/functions.json") + supplement["functions"],
            types=read_json("registry/types.json") + supplement["types"],
            constants=read_json("registry/constants.json"),
            names=read_json("registry/names.json"),
            attributes=read_json("registry/attributes.json"),
            cuda12={path.stem: read_json(str(path)) for path in (HERE / "registry/cuda12").glob("*.json")},
            supplement=supplement,
            error_texts=read_json("written/errors.json"),
        )

    def legacy(self) -> list[Item]:
        """Returns the 32-bit exports: those that CUDA 3.2 replaced with a _v2."""
        replaced = {f["export"].removesuffix("_v2") for f in self.functions if f["since"] == 3020}
        return [f for f in self.functions if f["export"] in replaced and f["since"] < 3020]

    def entries(self) -> list[Item]:
        """Returns the exports that are in the table, in its order."""
        legacy = self.legacy()
        return [f for f in self.functions if f not in legacy]

    def errors(self) -> list[tuple[str, int, str]]:
        """Returns the name, code and meaning of every result."""
        results = enumerators(self.types, "CUresult")
        if missing := [name for name, _ in results if name not in self.error_texts]:
            raise SystemExit(f"describe these errors in tools/generate/written/errors.json: {', '.join(missing)}")
        return [(name, code, self.error_texts[name]) for name, code in results]
