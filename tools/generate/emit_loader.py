"""Writes the loader's data, and the lists for code that needs a line an export."""

import json
from collections.abc import Iterator, Sequence
from itertools import accumulate

from cpp_names import Speller, constant_name, entry_name
from registry import Item, Registry


def data_file(namespace: str, members: str, rows: Sequence[Sequence[int | str]]) -> Iterator[str]:
    """Writes rows of numbers and strings. A string becomes an offset, which unlike a pointer needs no relocation."""
    strings = [cell for row in rows for cell in row if isinstance(cell, str)]
    offsets = accumulate((len(string) + 1 for string in strings), initial=0)
    yield "#pragma once\n\n#include <cstdint>\n"
    yield f"namespace latecu::detail::{namespace} {{\n"
    yield "constexpr char strings[] ="
    yield "\n".join(f'    {json.dumps(string)[:-1]}\\0"' for string in strings) + ";\n"
    yield f"struct Row {{\n    std::uint16_t {members};\n}};\n"
    yield "constexpr Row rows[] = {"
    for row in rows:
        yield f"    {{{', '.join(str(next(offsets) if isinstance(cell, str) else cell) for cell in row)}}},"
    yield f"}};\n\n}} // namespace latecu::detail::{namespace}"


def entry_data(registry: Registry) -> Iterator[str]:
    return data_file("entry_data", "name, since", [(f["export"], f["since"]) for f in registry.entries()])


def error_data(registry: Registry) -> Iterator[str]:
    return data_file("error_data", "code, name, text", [(code, name, text) for name, code, text in registry.errors()])


def attribute_data(registry: Registry) -> Iterator[str]:
    rows = [
        (a["value"], a["name"].removeprefix("CU_DEVICE_ATTRIBUTE_").lower(), a["since"]) for a in registry.attributes
    ]
    return data_file("attribute_data", "value, name, since", rows)


def function_list(registry: Registry, functions: Sequence[Item]) -> Iterator[str]:
    spell = Speller(registry, "sys::")
    yield "// Define LATECU_ENTRY(name, since, parameters, arguments, parameter_names) before including this."
    for f in functions:
        arguments = ", ".join(name for _, name in f["parameters"])
        yield f'LATECU_ENTRY({entry_name(f)}, {f["since"]}, ({spell.parameters(f)}), ({arguments}), "{arguments}")'


def entry_list(registry: Registry) -> Iterator[str]:
    yield "// The entries of sys::Table, in its order."
    yield from function_list(registry, registry.entries())


def legacy_list(registry: Registry) -> Iterator[str]:
    yield "// The 32-bit exports from before CUDA 3.2, which are not in sys::Table."
    yield from function_list(registry, registry.legacy())


def undeclared_list(registry: Registry) -> Iterator[str]:
    yield "// Exports that no header declares. Their signatures are unknown, so six words stand for their parameters."
    words = [["void*", name] for name in "abcdef"]
    exports = registry.supplement["undeclared_exports"]
    yield from function_list(registry, [{"export": name, "since": 0, "parameters": words} for name in exports])


def error_list(registry: Registry) -> Iterator[str]:
    yield "// Define LATECU_ERROR(enumerator, code, name, text) before including this."
    for name, code, text in registry.errors():
        yield f'LATECU_ERROR({constant_name(name)}, {code}, "{name}", {json.dumps(text)})'
