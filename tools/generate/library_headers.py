"""Reads the small registry of a library out of every release of its headers: names, return types and CUDA majors.

Only the few functions in its table also get their parameters, and the types of those.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from library import CUDA_MAJORS, Library
from nvidia_headers import Cursor, HeaderError, Kind, Release, describe_type, header, parameters, parse, spell
from registry import Item

# The real ones need the C++ library of CUDA's compiler, and only pointers to their types are passed.
STAND_INS = {"cuda_fp16.h": "struct __half;\n", "cuda_bf16.h": "struct __nv_bfloat16;\n"}


@dataclass
class Toolkit:
    """One release of the libraries' headers, and where those are that they include."""

    version: tuple[int, int]
    include_path: Sequence[Path]

    def parse(self, library: Library, name: str, language: str, code: str = "") -> list[Cursor]:
        arguments = [f"-x{language}", *(f"-D{define}" for define in library.defines)]
        return parse(f"#include <{name}>\n{code}", arguments, self.include_path, STAND_INS)

    def functions(self, library: Library) -> Iterator[Cursor]:
        """Some are declared only for C++, and some headers exclude each other, so each is read alone as C++."""
        for name in library.headers:
            blocks = [c for c in self.parse(library, name, "c++") if library.declares(header(c))]
            for c in (c for block in blocks for c in (block, *block.get_children())):
                if c.kind == Kind.FUNCTION_DECL and c.mangled_name == c.spelling and not c.is_definition():
                    yield c


def find_toolkits(folders: Sequence[Path], releases: Sequence[Release]) -> list[Toolkit]:
    """Returns every release under some folders, oldest first. cuBLAS has the version of the toolkit."""
    compilers = sorted(path.parents[1] for folder in folders for path in folder.rglob("crt/host_defines.h"))
    toolkits = []
    for path in (path for folder in folders for path in folder.rglob("cublas_api.h")):
        major, minor = map(int, re.findall(rb"#define CUBLAS_VER_M(?:AJ|IN)OR (\d+)", path.read_bytes()))
        runtimes = [release.include_path[0] for release in releases if release.version // 1000 == major]
        toolkits.append(Toolkit((major, minor), [path.parent, *runtimes[-1:], *compilers[:1]]))
    if missing := set(CUDA_MAJORS) - {toolkit.version[0] for toolkit in toolkits}:
        raise HeaderError(f"the headers of cuBLAS and the other libraries are needed for CUDA {min(missing)}")
    return sorted(toolkits, key=lambda toolkit: toolkit.version)


def functions(library: Library, toolkits: Sequence[Toolkit]) -> list[Item]:
    found: dict[str, Item] = {}
    for toolkit in toolkits:
        for c in toolkit.functions(library):
            majors = {toolkit.version[0], *found.get(c.spelling, {}).get("cuda", [])}
            returns = spell(c.result_type)
            # cublas.h has a name of its own for the status.
            if returns.removesuffix("_t") == library.status.removesuffix("_t"):
                returns = library.status
            found[c.spelling] = {"export": c.spelling, "returns": returns, "cuda": sorted(majors)}
            if library.entry_name(c.spelling) in library.table:
                found[c.spelling]["parameters"] = parameters(c)
    if missing := [name for name in library.table if library.prefix + name not in found]:
        raise HeaderError(f"the headers of {library.name} do not declare {', '.join(missing)}")
    return [found[name] for name in sorted(found)]


def types(library: Library, toolkits: Sequence[Toolkit], table: Sequence[Item]) -> list[Item]:
    """Returns the status, with the values of every release, and the types that the table's functions take."""
    wanted = {library.status} | {word for f in table for type_, _ in f["parameters"] for word in re.split(r"\W", type_)}
    found: dict[str, Item] = {}
    statuses: dict[int, str] = {}
    for toolkit in toolkits:
        for c in toolkit.parse(library, library.headers[0], "c"):
            if c.kind == Kind.TYPEDEF_DECL and c.spelling in wanted - {"size_t"}:
                found[c.spelling] = {"name": c.spelling} | describe_type(c)
        statuses |= {value: name for name, value in found[library.status]["values"]}
    found[library.status]["values"] = [[name, value] for value, name in sorted(statuses.items())]
    return list(found.values())


def constants(library: Library, toolkit: Toolkit) -> list[Item]:
    code = "".join(f"enum {{ value_{name} = {name} }};\n" for name in library.constants)
    enums = [c for c in toolkit.parse(library, library.headers[0], "c", code) if header(c) == "probe.c"]
    values = [e for c in enums if c.kind == Kind.ENUM_DECL for e in c.get_children()]
    return [{"name": e.spelling.removeprefix("value_"), "value": e.enum_value} for e in values]


def extract_library(library: Library, toolkits: Sequence[Toolkit]) -> dict[str, list[Item]]:
    exports = functions(library, toolkits)
    parts = {"functions": exports, "types": types(library, toolkits, [f for f in exports if "parameters" in f])}
    return parts | ({"constants": constants(library, toolkits[-1])} if library.constants else {})
