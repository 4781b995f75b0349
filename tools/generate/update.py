#!/usr/bin/python3
"""Rebuilds the registries from NVIDIA's headers, and then every generated file. Needs libclang's Python bindings."""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

from generate import generate
from library import other_libraries
from library_headers import extract_library, find_toolkits
from nvidia_headers import HeaderError, Release, find_releases
from registry import ROOT, Item, enumerators, read_json, refresh, to_json
from runtime_headers import extract_runtime

# Attributes that the oldest headers on record already had cannot be dated.
OLDEST_ON_RECORD = 12000


def attributes(releases: list[Release]) -> list[Item]:
    """Returns the device attributes. Each is dated by the oldest release that has it, here or in an earlier run."""
    dates = {a["value"]: a["since"] for a in read_json("registry/attributes.json")}
    names: dict[int, str] = {}
    for release in releases:
        # Where two names share a value, the later one is the current spelling.
        declared = enumerators(release.types(), "CUdevice_attribute")
        names = {value: name for name, value in declared if name != "CU_DEVICE_ATTRIBUTE_MAX"}
        since = release.version if release.version > OLDEST_ON_RECORD else 0
        dates |= {value: min(dates.get(value, since), since) for value in names}
    return [{"value": value, "name": name, "since": dates[value]} for value, name in sorted(names.items())]


def differing_types(old: list[Item], new: list[Item]) -> list[Item]:
    """Returns what old code needs beyond the new types: records as they were, and enumerators that have gone."""
    current = {item["name"]: item for item in new}
    homes = {name: item["name"] for item in new for name, _ in item.get("values", [])}
    differences = []
    for item in old:
        if item["kind"] != "enum":
            differences += [item] if item != current.get(item["name"]) else []
        elif item["name"] not in current and (home := homes.get(item["values"][0][0])):
            differences.append({"name": item["name"], "header": item["header"], "kind": "alias", "type": home})
        elif gone := [[name, value] for name, value in item["values"] if name not in homes]:
            differences.append(item | {"values": gone})
    return differences


def extract(releases: list[Release]) -> dict[str, list[Item]]:
    cuda12 = next((release for release in reversed(releases) if release.version // 1000 == 12), None)
    if cuda12 is None or cuda12 is releases[-1]:
        found = ", ".join(str(release.version) for release in releases) or "none"
        raise HeaderError(f"the headers of CUDA 12 and of a later release are both needed; found: {found}")
    newest = releases[-1]
    types, constants = newest.types(), newest.constants()
    return {
        "functions": newest.functions(),
        "names": newest.names(),
        "types": types,
        "constants": constants,
        "attributes": attributes(releases),
        "cuda12/names": cuda12.names(),
        "cuda12/pointer_names": cuda12.pointer_names(),
        "cuda12/types": differing_types(cuda12.types(), types),
        "cuda12/constants": [item for item in cuda12.constants() if item not in constants],
    }


def registries(folders: list[Path]) -> Iterator[tuple[str, list[Item]]]:
    """Returns the path and the items of each file of every registry."""
    releases = find_releases(folders)
    for part, items in extract(releases).items():
        yield f"tools/generate/registry/{part}.json", items
    for part, items in extract_runtime(releases, folders).items():
        yield f"runtime/registry/{part}.json", items
    toolkits = find_toolkits(folders, releases)
    for library in other_libraries():
        for part, items in extract_library(library, toolkits).items():
            yield f"libraries/{library.name}/registry/{part}.json", items


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, help="where to look for NVIDIA's headers")
    parser.add_argument("--check", action="store_true", help="write nothing, and fail if the registry differs")
    options = parser.parse_args()
    try:
        files = {name: to_json(items) for name, items in registries(options.folders)}
    except HeaderError as error:
        sys.exit(f"error: {error}")

    stale = [name for name, text in files.items() if refresh(ROOT / name, text, options.check)]
    stale += generate(options.check)
    if options.check and stale:
        sys.exit(f"these differ from NVIDIA's headers: {', '.join(stale)}")
    for name in stale:
        print("wrote", name)


if __name__ == "__main__":
    main()
