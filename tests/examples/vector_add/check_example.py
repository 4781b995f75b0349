"""Runs the vector example where it cannot use a GPU, and looks at what its file needs."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

RUNTIMES = re.compile(r"lib(c|m|dl|pthread|gcc_s|stdc\+\+|c\+\+|c\+\+abi|unwind)\.so|ld-linux")


def skip(lacks: str) -> NoReturn:
    print("skipped: needs", lacks)
    sys.exit(77)


def output_of(*command: Path | str, **variables: str) -> str:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("LATECU_")} | variables
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode != 0 or done.stderr:
        sys.exit(f"FAILED with status {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout


def check_fallback(program: Path, reason: str, **variables: str) -> None:
    output = output_of(program, "1000", **variables)
    print(output, end="")
    if not re.fullmatch(f".*({reason}).*\nAdded 1000 floats on the CPU: 0 sums are wrong.\n", output, re.IGNORECASE):
        sys.exit(f'FAILED: wanted one line that says "{reason}", and then right sums from the CPU')


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=["no-driver", "stub", "no-gpu", "runtimes"])
    parser.add_argument("program", type=Path)
    parser.add_argument("--stubs", nargs="*", type=Path, default=[], help="NVIDIA's link stubs")
    parser.add_argument("--drivers", nargs="*", default=[], help="folders that hold a real libcuda.so.1")
    options = parser.parse_args()
    program = options.program

    if options.check in ("no-driver", "stub", "no-gpu") and any(
        map(os.path.exists, ("/sys/module/nvidia", "/dev/dxg"))
    ):
        skip("a machine without NVIDIA's kernel module")

    with tempfile.TemporaryDirectory() as scratch:
        if options.check == "no-driver":
            check_fallback(program, "no .*driver")
        elif options.check == "stub":
            Path(scratch, "libcuda.so.1").symlink_to((options.stubs or skip("NVIDIA's stub in LATECU_NVIDIA_DIR"))[-1])
            check_fallback(program, "stub", LD_LIBRARY_PATH=scratch)
        elif options.check == "no-gpu":
            for folder in options.drivers or skip("NVIDIA's drivers in LATECU_NVIDIA_DIR"):
                check_fallback(program, "no .*(GPU|device)|kernel module", LD_LIBRARY_PATH=folder)
        else:
            needed = re.findall(r"\(NEEDED\).*\[(.*)\]", output_of("readelf", "-d", program))
            print("needs", *needed)
            if not needed or not all(map(RUNTIMES.match, needed)):
                sys.exit("FAILED: wanted only the C and C++ runtimes")


if __name__ == "__main__":
    main()
