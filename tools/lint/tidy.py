"""Runs clang-tidy on source files, several to a translation unit.

Most of clang-tidy's time goes to the standard headers, so files with the same flags are included into one unit and pay
for those once. A file that clashes with the others moves to another unit.
"""

import argparse
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
FILES_A_UNIT = 16

Flags = tuple[str, ...]

MACRO = re.compile(r"^\s*#\s*define (\w+)", re.MULTILINE)
USING = re.compile(r"^\s*using [\w:]*::(\w+);", re.MULTILINE)


def run(*command: Path | str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)


@functools.cache
def target_flags(compiler: str) -> Flags:
    """What makes clang read a file as a cross compiler does. It does not find MinGW's C++ library by itself."""
    if "aarch64" in compiler:
        return ("--target=aarch64-linux-gnu",)
    if "mingw" not in compiler:
        return ()
    folders = re.findall(r"^ (\S*/c\+\+\S*)$", run(compiler, "-xc++", "-E", "-v", "-").stdout, re.MULTILINE)
    return ("--target=x86_64-w64-mingw32", *(f"-isystem{folder}" for folder in folders))


def flags_by_file(builds: list[Path]) -> dict[Path, Flags]:
    """The flags that decide what a file means, from the first build that compiles it."""
    found: dict[Path, Flags] = {}
    for build in builds:
        for entry in json.loads((build / "compile_commands.json").read_text("utf-8")):
            compiler, *words = shlex.split(entry["command"].replace("-isystem ", "-isystem"))
            for response_file in [word[1:] for word in words if word.startswith("@")]:
                text = Path(entry["directory"], response_file).read_text("utf-8")
                words += shlex.split(text.replace("-isystem ", "-isystem"))
            kept = (word for word in words if re.match("-(I|D|isystem|iquote|std=|fno-exceptions|fno-rtti)", word))
            found.setdefault(Path(entry["file"]).resolve(), (*target_flags(compiler), "-w", *kept))
    return found


def goes_alone(file: Path) -> bool:
    """A program does. So does a file that may not need a using-declaration, which is noticed only in a main file."""
    text = file.read_text("utf-8")
    return "int main(" in text or any(len(re.findall(rf"\b{name}\b", text)) == 1 for name in USING.findall(text))


def inclusion(file: Path) -> str:
    """Includes a file, and keeps its macros from those that follow."""
    macros = MACRO.findall(file.read_text("utf-8"))
    return f'#include "{file}" // NOLINT\n' + "".join(f"#undef {macro}\n" for macro in macros)


def tidy(file: Path, flags: Flags) -> str:
    done = run("clang-tidy-14", "--quiet", f"--config-file={ROOT / '.clang-tidy'}", file, "--", *flags)
    return f"{done.stdout}\n" if done.returncode != 0 else ""


def tidy_together(files: list[Path], flags: Flags) -> str:
    if len(files) <= 1:
        return "".join(tidy(file, flags) for file in files)
    with tempfile.TemporaryDirectory() as folder:
        unit = Path(folder, "unit.cpp")
        unit.write_text("".join(map(inclusion, files)), encoding="utf-8")
        parsed = run("clang++-14", "-fsyntax-only", "-ferror-limit=0", *flags, unit)
        if parsed.returncode == 0:
            return tidy(unit, flags)
    clashing = [file for file in files[1:] if re.search(rf"{re.escape(str(file))}:\d+:\d+: error", parsed.stdout)]
    moved = clashing or files[len(files) // 2 :]
    return tidy_together([file for file in files if file not in moved], flags) + tidy_together(moved, flags)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--build", type=Path, action="append", required=True, help="holds a compile_commands.json")
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()

    flags = flags_by_file(options.build)
    files = [file.resolve() for file in options.files]
    if unknown := [str(file) for file in files if file not in flags]:
        sys.exit(f"No build compiles these, so they cannot be checked: {' '.join(unknown)}")

    groups: dict[tuple[Flags, Path | None], list[Path]] = defaultdict(list)
    for file in files:
        groups[flags[file], file if goes_alone(file) else None].append(file)
    units = [group[i : i + FILES_A_UNIT] for group in groups.values() for i in range(0, len(group), FILES_A_UNIT)]
    units.sort(key=len, reverse=True)

    failed = False
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for findings in pool.map(lambda unit: tidy_together(unit, flags[unit[0]]), units):
            print(findings, end="", flush=True)
            failed |= bool(findings)
    print(f"clang-tidy checked {len(files)} files")
    sys.exit(1 if failed else 0)


if __name__ == "__main__":
    main()
