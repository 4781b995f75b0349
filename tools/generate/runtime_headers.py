"""Reads the registry of the CUDA runtime out of every release of its headers: functions, types and constants."""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from library import CUDA_MAJORS
from nvidia_headers import STAND_INS, Cursor, HeaderError, Kind, Release, TypeKind, header, parse, spell
from registry import Item, read_json

HEADERS = [f"cuda_{name}.h" for name in ("runtime_api", "gl_interop", "egl_interop", "vdpau_interop", "profiler_api")]
TYPE_HEADERS = [*HEADERS, *(f"{name}_types.h" for name in ("driver", "surface", "texture"))]
PER_THREAD = "CUDA_API_PER_THREAD_DEFAULT_STREAM"


def plain(type_: object) -> str:
    """Spells a type as C++ would."""
    return re.sub(r"\b(struct|union|enum) ", "", spell(type_))


def parameters(cursor: Cursor) -> list[list[str]]:
    return [[plain(p.type), p.spelling] for p in cursor.get_children() if p.kind == Kind.PARM_DECL]


def declarations(release: Release, compiler: Path, defines: Sequence[str] = ()) -> list[Cursor]:
    foreign = read_json("written/supplement.json")["foreign_types"]
    source = "".join(f"typedef {type_} {name};\n" for name, type_ in foreign.items())
    source += "".join(f"#include <{name}>\n" for name in HEADERS)
    arguments = ["-std=gnu11", *(f"-D{name}" for name in defines)]
    cursors = parse(source, arguments, [*release.include_path, compiler], dict.fromkeys(STAND_INS, "\n"), macros=True)
    return [c for c in cursors if header(c) in TYPE_HEADERS]


def functions(releases: Sequence[Release], compiler: Path) -> list[Item]:
    """Returns each export with the majors that have it. One whose parameters changed in a major is there twice."""
    by_major: dict[tuple[str, int], Item] = {}
    for release in releases:
        for defines in ((), (PER_THREAD,)):
            for c in declarations(release, compiler, defines):
                if c.kind == Kind.FUNCTION_DECL and not c.is_definition():
                    facts = {"export": c.spelling, "returns": plain(c.result_type), "parameters": parameters(c)}
                    by_major[c.spelling, release.version // 1000] = facts
    found: dict[str, Item] = {}
    for (_, major), facts in sorted(by_major.items()):
        signature = str([facts["export"], *(type_ for type_, _ in facts["parameters"])])
        found[signature] = facts | {"cuda": [*found.get(signature, {}).get("cuda", []), major]}
    return list(found.values())


def describe_record(record: Cursor) -> Item:
    fields = []
    for field in record.type.get_fields():
        item: Item = {"name": field.spelling}
        type_ = field.type
        if field.is_bitfield():
            item["bits"] = field.get_bitfield_width()
        if type_.kind == TypeKind.CONSTANTARRAY:
            item["count"], type_ = type_.element_count, type_.element_type
        inner = type_.get_declaration()
        is_nested = inner.kind in (Kind.STRUCT_DECL, Kind.UNION_DECL) and not inner.spelling
        fields.append(item | (describe_record(inner) if is_nested else {"type": plain(type_)}))
    kind = "union" if record.kind == Kind.UNION_DECL else "struct"
    return {"kind": kind, "size": record.type.get_size(), "fields": fields}


def describe_typedef(typedef: Cursor) -> Item:
    type_ = typedef.underlying_typedef_type
    if type_.kind == TypeKind.POINTER:
        target = type_.get_pointee().get_canonical()
        if target.kind == TypeKind.FUNCTIONPROTO:
            return {"kind": "callback", "parameters": parameters(typedef)}
        if not target.get_declaration().is_definition():
            return {"kind": "handle", "tag": target.get_declaration().spelling}
    return {"kind": "alias", "type": plain(type_)}


def types(cursors: Sequence[Cursor]) -> Iterator[Item]:
    """Returns every type in the order of declaration, under its tag or, if it has none, its typedef's name."""
    for c in cursors:
        name = c.spelling
        if c.kind == Kind.TYPEDEF_DECL:
            declared = c.underlying_typedef_type.get_declaration()
            if declared.kind == Kind.NO_DECL_FOUND or declared.spelling:
                yield from [] if declared.spelling == name else [{"name": name} | describe_typedef(c)]
                continue
            c = declared
        if name and c.kind == Kind.ENUM_DECL and c.is_definition():
            yield {"name": name, "kind": "enum", "values": [[e.spelling, e.enum_value] for e in c.get_children()]}
        elif name and c.kind in (Kind.STRUCT_DECL, Kind.UNION_DECL) and c.is_definition():
            yield {"name": name} | describe_record(c)


def constants(cursors: Sequence[Cursor]) -> Iterator[Item]:
    """Returns the macros that stand for a number."""
    for c in cursors:
        body = "".join([token.spelling for token in c.get_tokens()][1:]) if c.kind == Kind.MACRO_DEFINITION else ""
        if c.spelling.startswith("cuda") and (
            number := re.fullmatch(r"(?:\(\(int\))?(-?(?:0x[\da-fA-F]+|\d+))\)?", body)
        ):
            yield {"name": c.spelling, "value": int(number[1], 0)}


def extract_runtime(releases: Sequence[Release], folders: Sequence[Path]) -> dict[str, list[Item]]:
    compilers = sorted(path.parents[1] for folder in folders for path in folder.rglob("crt/host_defines.h"))
    if not compilers:
        raise HeaderError("the runtime's headers need those of the compiler, with crt/host_defines.h")
    releases = [release for release in releases if release.version // 1000 in CUDA_MAJORS]
    newest = {release.version // 1000: declarations(release, compilers[0]) for release in releases}
    current, old = (list(types(newest[major])) for major in (13, 12))
    names = {item["name"] for item in current}
    changed = [t for t in old if t not in current and (t["kind"] != "enum" or t["name"] not in names)]
    return {
        "functions": functions(releases, compilers[0]),
        "types": current,
        "cuda12_types": changed,
        "constants": list(constants(newest[13])),
    }
