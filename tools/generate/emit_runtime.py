"""Writes what is generated for the CUDA runtime: its types, its exports, and declarations of the written functions."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

from library import CUDA_MAJORS
from registry import ROOT, Item, enumerators, read_json

STREAM = "cudaStream_t"
MANUAL = "docs/cuda-runtime.md"
TABLE_MARK = "<!-- tools/generate/generate.py writes this table. -->\n"


def base_name(export: str) -> str:
    """The name of a function whose per-thread variant this may be."""
    return re.sub(r"_pt(ds|sz)$", "", export)


@dataclass
class Runtime:
    """runtime/registry holds what the extractor found in NVIDIA's headers, and written/runtime.json what is ours."""

    functions: list[Item]
    types: list[Item]
    cuda12_types: list[Item]
    constants: list[Item]
    written: Item

    @staticmethod
    def load() -> "Runtime":
        parts = {file.stem: json.loads(file.read_text("utf-8")) for file in (ROOT / "runtime/registry").glob("*.json")}
        return Runtime(**parts, written=read_json("written/runtime.json"))

    @cached_property
    def resized_in_13(self) -> list[Item]:
        """CUDA 12's records that are not today's. Where only reserved bytes gained a meaning, today's will do."""
        sizes = {item["name"]: item.get("size") for item in self.types}
        inside_unions = ("V2", "cudaConditionalNodeParams")
        differing = (item for item in self.cuda12_types if item["size"] != sizes.get(item["name"]))
        return [item for item in differing if not item["name"].endswith(inside_unions)]

    @cached_property
    def with_per_thread_variant(self) -> set[str]:
        return {base_name(f["export"]) for f in self.functions if base_name(f["export"]) != f["export"]}

    def of_major(self, major: int) -> list[Item]:
        return [f for f in self.functions if major in f["cuda"]]

    def parameters(self, function: Item, major: int) -> list[tuple[str, str]]:
        old = {item["name"] for item in self.resized_in_13} if major == 12 else set()

        def qualified(word: re.Match[str]) -> str:
            return f"cuda12::{word[0]}" if word[0] in old else word[0]

        return [(re.sub(r"\w+", qualified, type_), name) for type_, name in function["parameters"]]

    def takes_default_stream(self, function: Item) -> bool:
        """One with a per-thread variant and no stream among its parameters is told which default stream is meant."""
        has_stream = any(type_ == STREAM for type_, _ in function["parameters"])
        return base_name(function["export"]) in self.with_per_thread_variant and not has_stream

    def is_checked(self, function: Item) -> bool:
        """Whether it goes through enter(), which starts the driver and keeps the last error."""
        return function["returns"] == "cudaError_t" and function["export"] not in self.written["unchecked"]

    def driver_entry(self, name: str, major: int) -> str | None:
        target = self.written["forwarded"].get(name)
        export = target.get(str(major)) if isinstance(target, dict) else target
        return export.removeprefix("cu") if export else None


def listed(parameters: list[tuple[str, str]]) -> str:
    return ", ".join(f"{type_} {name}" for type_, name in parameters)


def record_lines(item: Item, tag: str, declarator: str, indent: str = "") -> Iterator[str]:
    yield f"{indent}{' '.join(filter(None, [item['kind'], tag]))} {{"
    for field in item["fields"]:
        name = field["name"] + (f"[{field['count']}]" if "count" in field else "")
        if "fields" in field:
            yield from record_lines(field, "", name, indent + "    ")
        else:
            yield f"{indent}    {field['type']} {name};"
    yield f"{indent}}}{' ' if declarator else ''}{declarator};"


def definition(item: Item) -> Iterator[str]:
    name = item["name"]
    if item["kind"] == "enum":
        yield f"enum {name} : int {{"
        yield from (f"    {constant} = {value}," for constant, value in item["values"])
        yield "};"
    elif item["kind"] == "handle":
        yield f"using {name} = {item['tag']}*;"
    elif item["kind"] == "alias":
        yield f"using {name} = {item['type']};"
    elif item["kind"] == "callback":
        yield f"using {name} = void (*)({listed(item['parameters'])});"
    else:
        yield from record_lines(item, name, "")
        # Windows has a shorter long.
        if not any(field.get("type") == "long" for field in item["fields"]):
            yield f"static_assert(sizeof({name}) == {item['size']});"


def types_header(runtime: Runtime) -> Iterator[str]:
    yield "// The runtime's types, under its own names. Outside the namespace cuda12, they are the newest CUDA's."
    yield "#pragma once\n\n#include <cstddef>\n"
    yield from (f"struct {tag};" for tag in sorted({item["tag"] for item in runtime.types if item["kind"] == "handle"}))
    yield "\nnamespace latecu::runtime {\n\nusing std::size_t;\n\nstruct dim3 {\n    unsigned int x, y, z;\n};\n"
    foreign = read_json("written/supplement.json")["foreign_types"]
    yield from (f"using {name} = {type_};" for name, type_ in foreign.items())
    yield from (line for item in runtime.types for line in definition(item))
    yield from (f"inline constexpr int {item['name']} = {item['value']};" for item in runtime.constants)
    yield "\nnamespace cuda12 {"
    yield from (line for item in runtime.resized_in_13 for line in definition(item))
    yield "} // namespace cuda12\n\n} // namespace latecu::runtime"


def functions_header(runtime: Runtime) -> Iterator[str]:
    yield "// The functions that are written in runtime/. Those that return nothing throw a Failure."
    yield '#pragma once\n\n#include "runtime/generated/types.hpp"\n\nnamespace latecu::runtime {\n'
    declarations = set()
    for major in CUDA_MAJORS:
        for f in runtime.of_major(major):
            name = base_name(f["export"])
            if (
                name == f["export"]
                and not runtime.driver_entry(name, major)
                and name not in runtime.written["unsupported"]
            ):
                extra = [(STREAM, "default_stream")] if runtime.takes_default_stream(f) else []
                returns = "void" if runtime.is_checked(f) else f["returns"]
                declarations.add((name, f"{returns} {name}({listed(runtime.parameters(f, major) + extra)});"))
    yield from (text for _, text in sorted(declarations))
    yield "\n} // namespace latecu::runtime"


def export_body(runtime: Runtime, function: Item, major: int) -> str:
    name = base_name(function["export"])
    is_per_thread = name != function["export"]
    arguments = [f"or_per_thread({p})" if is_per_thread and t == STREAM else p for t, p in function["parameters"]]
    if runtime.takes_default_stream(function):
        arguments.append("or_per_thread(nullptr)" if is_per_thread else "nullptr")
    needs = next((need for need in ("nothing", "driver") if name in runtime.written[f"needs_{need}"]), "context")
    if name in runtime.written["unsupported"]:
        return f"unsupported({', '.join(arguments)})"
    if entry := runtime.driver_entry(name, major):
        return f"forward<&Driver::{entry}>({', '.join([f'Needs::{needs}', *arguments])})"
    call = f"runtime::{name}({', '.join(arguments)})"
    return f"enter(Needs::{needs}, [&] {{ {call}; }})" if runtime.is_checked(function) else call


def export_list(major: int, runtime: Runtime) -> Iterator[str]:
    yield f"// Every function that the headers of CUDA {major} declare. runtime/exports.cpp includes this."
    for f in runtime.of_major(major):
        yield f"LATECU_EXPORT {f['returns']} {f['export']}({listed(runtime.parameters(f, major))}) {{"
        yield f"    return {export_body(runtime, f, major)};\n}}"


def error_list(runtime: Runtime) -> Iterator[str]:
    yield "// Initialises an array of {code, name, meaning}. The meaning is null where the driver has the same code."
    texts = read_json("written/runtime_errors.json")
    of_driver = {code for _, code in enumerators(read_json("registry/types.json"), "CUresult")}
    for name, code in enumerators(runtime.types, "cudaError"):
        if code not in of_driver and name not in texts:
            raise SystemExit(f"describe {name} in tools/generate/written/runtime_errors.json")
        yield f'{{{name}, "{name}", {json.dumps(texts[name]) if name in texts else "nullptr"}}},'


def manual() -> str:
    """The manual's page, with its table of unsupported functions brought up to date."""
    before, after = (ROOT / MANUAL).read_text("utf-8").split(TABLE_MARK)
    reasons = sorted(read_json("written/runtime.json")["unsupported"].items())
    table = "| Function | Why |\n|---|---|\n" + "".join(f"| `{name}` | {why} |\n" for name, why in reasons)
    return before + TABLE_MARK + table + re.sub(r"\A(\|.*\n)*", "", after)


def outputs() -> dict[str, Callable[[], Iterator[str]]]:
    runtime = Runtime.load()
    files: dict[str, Callable[[Runtime], Iterator[str]]] = {
        "types.hpp": types_header,
        "functions.hpp": functions_header,
        "errors.inc": error_list,
        **{f"exports_{major}.inc": partial(export_list, major) for major in CUDA_MAJORS},
    }
    return {f"runtime/generated/{name}": partial(emit, runtime) for name, emit in files.items()}
