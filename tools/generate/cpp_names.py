"""How NVIDIA's names and types are spelled in latecu::sys."""

import re

from library import DRIVER
from registry import Item, Registry

STANDARD_TYPES = {"size_t": "std::size_t", "cuuint32_t": "std::uint32_t", "cuuint64_t": "std::uint64_t"}


def type_name(name: str) -> str:
    """CUmemPoolProps is MemPoolProps, and CUDA_MEMCPY3D_v2 is Memcpy3d_v2."""
    match = re.fullmatch(r"(?:CUDA_|CU_|CU|)(\w+?)(_v\d+|)", name)
    assert match
    stem = match[1].lower() if match[1].isupper() else match[1]
    return "".join(word[0].upper() + word[1:] for word in stem.split("_")) + match[2]


def constant_name(name: str) -> str:
    """CU_STREAM_NON_BLOCKING is stream_non_blocking."""
    return re.sub(r"^CU(DA)?_", "", name).lower()


def entry_name(function: Item) -> str:
    return DRIVER.entry_name(function["export"])


class Speller:
    """Translates C types, for code that names ours with the given prefix."""

    def __init__(self, registry: Registry, prefix: str = "") -> None:
        self.words: dict[str, str] = STANDARD_TYPES | registry.supplement["foreign_types"]
        self.words |= {tag: f"::{tag}" for tag in registry.supplement["foreign_tags"]}
        for item in registry.types:
            self.words[item["name"]] = prefix + type_name(item["name"])
            if item["kind"] == "struct":
                self.words[f"struct {item['tag']}"] = self.words[item["name"]]

    def type(self, c_type: str) -> str:
        return re.sub(r"(struct )?\w+", lambda word: self.words.get(word[0], word[0]), c_type)

    def parameters(self, function: Item) -> str:
        return ", ".join(f"{self.type(type_)} {name}" for type_, name in function["parameters"])
