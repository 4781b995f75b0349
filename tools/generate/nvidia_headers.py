"""Reads facts out of one release of NVIDIA's headers with libclang: names, signatures, values and layouts."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from clang import cindex  # type: ignore
from library import DRIVER
from registry import Item, read_json, split_export

Cursor = Any
Kind = cindex.CursorKind
TypeKind = cindex.TypeKind

# This is how NVIDIA's headers show superseded and per-thread variants side by side.
EVERY_VARIANT = ["__CUDA_API_VERSION_INTERNAL", "__CUDA_API_VERSION_INTERNAL_ODR"]
STREAM_MODES: list[list[str]] = [[], ["CUDA_API_PER_THREAD_DEFAULT_STREAM"]]
STAND_INS = ["GL/gl.h", "EGL/egl.h", "EGL/eglext.h", "vdpau/vdpau.h"]


class HeaderError(Exception):
    """The headers are missing, or hold something that the extractor does not understand."""


def parse(
    source: str, arguments: Sequence[str], include_path: Sequence[Path], stand_ins: dict[str, str], macros: bool = False
) -> list[Cursor]:
    """Returns what some code declares at file scope. `stand_ins` has the text of headers that are not at hand."""
    unit = cindex.Index.create().parse(
        "probe.c",
        [*arguments, "-w", "-I/stand-in", *(f"-I{path}" for path in include_path)],
        [("probe.c", source)] + [(f"/stand-in/{name}", text) for name, text in stand_ins.items()],
        cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD if macros else 0,
    )
    for diagnostic in unit.diagnostics:
        raise HeaderError(str(diagnostic))
    return list(unit.cursor.get_children())


def find_releases(folders: Sequence[Path]) -> list["Release"]:
    """Returns every release of the headers under some folders, oldest first."""
    # The profiler's header comes in a package of its own.
    profilers = sorted(path for folder in folders for path in folder.rglob("cudaProfiler.h"))
    releases = []
    for path in (path for folder in folders for path in folder.rglob("cuda.h")):
        if version := re.search(rb"#define CUDA_VERSION\s+(\d+)", path.read_bytes()):
            releases.append(Release(int(version[1]), [path.parent, *(p.parent for p in profilers[-1:])]))
    return sorted(releases, key=lambda release: release.version)


@dataclass
class Release:
    """One set of headers. Those of OpenGL, EGL and VDPAU themselves are not needed."""

    version: int
    include_path: Sequence[Path]
    defines: Sequence[str] = ()

    def parse(self, defines: Sequence[str] = (), code: str = "") -> list[Cursor]:
        """Returns what the headers, and the code after them, declare at file scope."""
        foreign = read_json("written/supplement.json")["foreign_types"]
        source = "".join(f"typedef {type_} {name};\n" for name, type_ in foreign.items())
        source += "".join(f"#include <{name}>\n" for name in DRIVER.headers)
        arguments = ["-std=gnu11", *(f"-D{name}" for name in (*self.defines, *defines))]
        cursors = parse(source + code, arguments, self.include_path, dict.fromkeys(STAND_INS, "\n"), macros=True)
        return [c for c in cursors if header(c).startswith(("cuda", "probe"))]

    def functions(self) -> list[Item]:
        """Returns every export. The n-th oldest PFN typedef of a function dates its n-th variant."""
        cursors = self.parse(EVERY_VARIANT)
        pointers: dict[tuple[str, str], list[tuple[int, str]]] = {}
        for c in cursors:
            if c.kind == Kind.TYPEDEF_DECL and (m := re.fullmatch(r"PFN_(\w+?)_v(\d+)(_pt..|)", c.spelling)):
                signature = c.underlying_typedef_type.get_canonical().get_pointee().spelling
                pointers.setdefault((m[1], m[3]), []).append((int(m[2]), signature))

        declared = {c.spelling: c for c in cursors if c.kind == Kind.FUNCTION_DECL}
        functions = []
        for export in sorted(declared, key=split_export):
            c = declared[export]
            base, _, stream = split_export(export)
            candidates = pointers.get((base, stream), [])
            since, signature = min(candidates, default=(0, ""))
            if signature != c.type.get_canonical().spelling or c.result_type.spelling != DRIVER.status:
                raise HeaderError(f"no PFN typedef matches {export}")
            candidates.remove((since, signature))
            functions.append({"export": export, "header": header(c), "since": since, "parameters": parameters(c)})
        return functions

    def names(self) -> list[Item]:
        """Returns the functions as programs spell them, with the export that each spelling reaches."""
        legacy, per_thread = (
            {spelled(c): c.spelling for c in self.parse(defines) if c.kind == Kind.FUNCTION_DECL}
            for defines in STREAM_MODES
        )
        # A macro may also offer an export under its own name, as CUDA 12 does cuStreamGetCaptureInfo_v2.
        macros = {c.spelling for c in self.parse() if c.kind == Kind.MACRO_DEFINITION}
        for name, export in list(legacy.items()):
            if export in macros and export not in legacy:
                legacy[export], per_thread[export] = export, per_thread[name]
        return [
            {"name": name, "export": export} | ({"per_thread": per_thread[name]} if per_thread[name] != export else {})
            for name, export in sorted(legacy.items())
        ]

    def pointer_names(self) -> list[Item]:
        """Returns the PFN macros without a version, which CUDA 13 dropped, and the typedef that each stands for."""
        definitions = [c for c in self.parse() if c.kind == Kind.MACRO_DEFINITION]
        macros = dict(sorted((c.spelling, header(c)) for c in definitions if c.spelling.startswith("PFN_")))
        code = "#define QUOTE_AS_IS(x) #x\n#define QUOTE(x) QUOTE_AS_IS(x)\n"
        code += "".join(f"char text_{name}[] = QUOTE({name});\n" for name in macros)
        legacy, per_thread = (
            [next(c.get_children()).spelling.strip('"') for c in self.parse(defines, code) if c.kind == Kind.VAR_DECL]
            for defines in STREAM_MODES
        )
        return [
            {"name": name, "header": macros[name], "typedef": one} | ({"per_thread": other} if other != one else {})
            for name, one, other in zip(macros, legacy, per_thread, strict=True)
        ]

    def types(self) -> list[Item]:
        """Returns every type, in the order of declaration. Those that programs cannot see are marked internal."""
        public = {c.spelling for c in self.parse()}
        return [
            {"name": c.spelling, "header": header(c)}
            | ({} if c.spelling in public else {"internal": True})
            | describe_type(c)
            for c in self.parse(EVERY_VARIANT)
            if c.kind == Kind.TYPEDEF_DECL and header(c) != "probe.c" and not c.spelling.startswith(("PFN_", "cuuint"))
        ]

    def constants(self) -> list[Item]:
        """Returns the macros that stand for a value or for an enumerator."""
        macros = {}
        for c in self.parse():
            is_constant = c.kind == Kind.MACRO_DEFINITION and re.fullmatch(r"(CU|CUDA|MAX)_\w+", c.spelling)
            if is_constant and (body := [token.spelling for token in c.get_tokens()][1:]):
                macros[c.spelling] = (header(c), body)
        code = "".join(
            f"typedef __typeof__({name}) type_{name}; enum {{ value_{name} = (long long){name} }};\n" for name in macros
        )
        cursors = self.parse(code=code)
        values = {e.spelling: e.enum_value for c in cursors if c.kind == Kind.ENUM_DECL for e in c.get_children()}
        types = {c.spelling: c.underlying_typedef_type.get_canonical() for c in cursors if c.kind == Kind.TYPEDEF_DECL}

        constants = []
        for name, (where, body) in macros.items():
            if len(body) == 1 and body[0] in values:
                meaning = {"enumerator": body[0]}
            else:
                cast = next((token for token in body if token in types), None)
                meaning = {"type": cast or spell(types[f"type_{name}"]), "value": values[f"value_{name}"]}
            constants.append({"name": name, "header": where} | meaning)
        return constants


def header(cursor: Cursor) -> str:
    return Path(cursor.location.file.name).name if cursor.location.file else ""


@cache
def contents(path: str) -> bytes:
    return Path(path).read_bytes()


def spelled(cursor: Cursor) -> str:
    """Returns a declaration's name as it is written, before macros rename it."""
    start = cursor.location.offset
    return re.split(rb"\W", contents(cursor.location.file.name)[start : start + 200])[0].decode()


def spell(type_: Any) -> str:
    return re.sub(r" (?=\*)", "", type_.spelling)


def parameters(cursor: Cursor) -> list[list[str]]:
    return [[spell(p.type), p.spelling] for p in cursor.get_children() if p.kind == Kind.PARM_DECL]


def describe_type(typedef: Cursor) -> Item:
    type_ = typedef.underlying_typedef_type
    if type_.kind == TypeKind.POINTER:
        target = type_.get_pointee().get_canonical()
        if target.kind == TypeKind.FUNCTIONPROTO:
            returns = spell(type_.get_pointee().get_result())
            return {"kind": "callback", "returns": returns, "parameters": parameters(typedef)}
        return {"kind": "handle", "tag": target.get_declaration().spelling}
    if type_.kind != TypeKind.ELABORATED:
        return {"kind": "alias", "type": spell(type_)}
    declaration = type_.get_declaration()
    if declaration.kind == Kind.ENUM_DECL:
        values = [[e.spelling, e.enum_value] for e in declaration.get_children()]
        return {"kind": "enum", "tag": declaration.spelling, "values": values}
    return describe_record(declaration)


def describe_record(record: Cursor) -> Item:
    return {
        "kind": "union" if record.kind == Kind.UNION_DECL else "struct",
        "tag": record.spelling,
        "size": record.type.get_size(),
        "fields": list(describe_fields(record)),
    }


def describe_fields(record: Cursor) -> Iterator[Item]:
    for field in record.type.get_fields():
        if field.is_bitfield():
            raise HeaderError(f"{record.spelling}.{field.spelling} is a bit-field")
        item: Item = {"name": field.spelling, "offset": field.get_field_offsetof() // 8}
        type_ = field.type
        if type_.kind == TypeKind.CONSTANTARRAY:
            item["count"], type_ = type_.element_count, type_.element_type
        if any(c.kind == Kind.ALIGNED_ATTR for c in field.get_children()):
            item["align"] = record.type.get_align()
        nested = type_.get_declaration().kind in (Kind.STRUCT_DECL, Kind.UNION_DECL)
        yield item | (describe_record(type_.get_declaration()) if nested else {"type": spell(type_)})
