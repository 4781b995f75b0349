"""Writes the emulated driver's table of exports, with the traits that written/traits.json gives them."""

from collections.abc import Iterator

from registry import Registry, read_json, split_export


def load_traits(registry: Registry) -> dict[str, set[str]]:
    """Returns the functions that have each trait."""
    written = read_json("written/traits.json")
    traits = {name: set(item["functions"]) for name, item in written.items() if name != "about"}
    known = {split_export(function["export"])[0] for function in registry.functions}
    if unknown := sorted(set().union(*traits.values()) - known):
        raise SystemExit(f"tools/generate/written/traits.json names unknown functions: {', '.join(unknown)}")
    return traits


def entry_rows(registry: Registry) -> Iterator[str]:
    traits = load_traits(registry)
    yield "// An initialiser of Entry for each export, in the order of Export."
    for function in registry.entries() + registry.legacy():
        export = function["export"]
        family, _, stream_suffix = split_export(export)
        members = [
            f".which = Export::{export.removeprefix('cu')}",
            f".plain = Export::{export.removeprefix('cu').removesuffix(stream_suffix)}",
            f'.name = "{export}"',
            f'.family = "{family}"',
            f".since = {function['since']}",
            *(f".{trait} = true" for trait, functions in traits.items() if family in functions),
        ]
        yield f"{{{', '.join(members)}}},"
