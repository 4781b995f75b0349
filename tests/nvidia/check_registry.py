"""Compares the registries, and the C headers made from the driver's, with NVIDIA's headers under the folder given."""

import importlib.util
import re
import subprocess
import sys
import unittest
from pathlib import Path

if not importlib.util.find_spec("clang"):
    print("skipped: needs libclang's Python bindings (python3-clang)")
    sys.exit(77)

ROOT = Path(__file__).resolve().parents[2]
sys.path.insert(0, str(ROOT / "tools/generate"))

from library import other_libraries  # noqa: E402
from nvidia_headers import STREAM_MODES, Kind, Release, find_releases  # noqa: E402
from registry import Item, Registry  # noqa: E402

NVIDIA = Path(sys.argv.pop())


def signatures(release: Release, defines: list[str]) -> dict[str, str]:
    """Returns the type of every function and PFN typedef that a program can see."""
    cursors = [c for c in release.parse(defines) if c.kind in (Kind.FUNCTION_DECL, Kind.TYPEDEF_DECL)]
    return {c.spelling: c.type.get_canonical().spelling for c in cursors if re.match("(PFN_)?cu[A-Z]", c.spelling)}


def public_types(release: Release) -> list[Item]:
    return [item for item in release.types() if not item.get("internal")]


def by_name(items: list[Item]) -> dict[str, Item]:
    return {item["name"]: item for item in items}


def values(types: list[Item]) -> dict[str, int]:
    return {name: value for item in types for name, value in item.get("values", [])}


class AgainstNvidia(unittest.TestCase):
    def compare_headers(self, level: int) -> tuple[list[Item], list[Item]]:
        """Checks what both API levels promise, and returns our types and NVIDIA's."""
        theirs = [release for release in find_releases([NVIDIA]) if release.version // 1000 == level][-1]
        ours = Release(theirs.version, [ROOT / "include/latecu/cuda"], [f"LATECU_CUDA_API_LEVEL={level}"])
        self.assertEqual(ours.names(), theirs.names())
        self.assertEqual(ours.pointer_names(), theirs.pointer_names())
        self.assertEqual(by_name(ours.constants()), by_name(theirs.constants()))
        for defines in STREAM_MODES:
            self.assertEqual(signatures(theirs, defines).items() - signatures(ours, defines).items(), set())
        return public_types(ours), public_types(theirs)

    def test_headers_match_the_newest_release(self) -> None:
        ours, theirs = self.compare_headers(13)
        self.assertEqual(by_name(ours), by_name(theirs))

    def test_headers_at_level_12_hold_all_of_cuda_12(self) -> None:
        ours, theirs = self.compare_headers(12)
        declared = by_name(ours)
        for item in theirs:
            self.assertIn(item["name"], declared)
            if item["kind"] != "enum":
                self.assertEqual(declared[item["name"]], item)
        # The enums are the newest release's, so only the counts at their ends differ.
        changed = {name for name, _ in values(theirs).items() - values(ours).items()}
        self.assertEqual(changed, {"CU_DEVICE_ATTRIBUTE_MAX", "CU_JIT_NUM_OPTIONS"})

    def test_registry_is_what_the_headers_say(self) -> None:
        subprocess.run([sys.executable, "-B", ROOT / "tools/generate/update.py", "--check", NVIDIA], check=True)

    def test_registry_covers_the_link_stub_and_the_drivers(self) -> None:
        libraries = list(NVIDIA.rglob("libcuda.so"))
        if not libraries:
            self.skipTest("needs NVIDIA's link stub or drivers")
        exports = set(re.findall(r" T (cu[A-Z]\w+)", subprocess.check_output(["nm", "-D", *libraries], text=True)))
        registry = Registry.load()
        known = {f["export"] for f in registry.functions} | set(registry.supplement["undeclared_exports"])
        self.assertIn("cuInit", exports)
        self.assertEqual(exports - known, set())

    def test_each_library_has_what_its_link_stub_and_its_headers_share(self) -> None:
        """A plain search of the text, which does not go through the extractor."""
        stubs = {stub.name.lower(): stub for stub in sorted(NVIDIA.glob("libraries-13*/targets/*/lib/stubs/*.so"))}
        self.assertIn("libcublas.so", stubs)
        for library in other_libraries():
            if stub := stubs.get("libnvidia-ml.so" if library.name == "nvml" else f"lib{library.name}.so"):
                headers = (stub.parents[2] / "include" / name for name in (*library.headers, *library.inner_headers))
                code = re.sub(r"/\*.*?\*/", "", "".join(path.read_text("latin-1") for path in headers), flags=re.S)
                exported = re.findall(r" T (\w+)", subprocess.check_output(["nm", "-D", stub], text=True))
                declared = set(exported) & set(re.findall(r"(\w+)\s*\(", code))
                self.assertGreater(len(declared), 20)
                self.assertEqual(declared - set(library.exports(13)), set(), library.name)


if __name__ == "__main__":
    unittest.main()
