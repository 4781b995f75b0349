"""Builds C programs against the drop-in with a plain C compiler, as a user would, and looks at what comes out."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NoReturn

HERE = Path(__file__).resolve().parent
EXAMPLE = HERE.parents[2] / "examples/driver_api.c"
OUR_HEADERS = f"-I{HERE.parents[2] / 'include/latecu/cuda'}"
MOST_GROWTH = 100_000


def skip(lacks: str) -> NoReturn:
    print("skipped: needs", lacks)
    sys.exit(77)


def expect(holds: object, failure: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {failure}")


def output(*command: str | Path, **environment: str) -> str:
    return subprocess.check_output(command, text=True, env=os.environ | environment)


def build(source: Path, *arguments: str) -> Path:
    # Without --no-as-needed, a linker may hide a dependency that another would keep.
    output("cc", "-O2", "-s", "-Wall", "-Werror", "-Wl,--no-as-needed", "-o", "program", source, *arguments)
    return Path("program").resolve()


def check_linking(options: argparse.Namespace) -> None:
    """A C program gains no library, and a shared library exports nothing of the drop-in."""
    program = build(EXAMPLE, OUR_HEADERS, *options.dropin)
    needed = set(re.findall(r"NEEDED.*\[(\w+)", output("readelf", "-d", program)))
    expect("libc" in needed and needed <= {"libc", "libdl", "libpthread", "ld"}, f"the program needs {needed}")
    expect(output(program, LATECU_DISABLE="1") == "no GPU\n", "the program did not run without a driver")

    library = build(EXAMPLE, OUR_HEADERS, "-shared", "-fPIC", "-Wl,--no-undefined", *options.dropin)
    exports = output("nm", "-D", "--defined-only", "--just-symbols", library).split()
    # In a shared build of latecu, its C++ symbols stay visible so that a program has one table.
    unwanted = [name for name in exports if name.startswith("cu") or ("latecu" in name and not options.shared)]
    expect("main" in exports and not unwanted, f"a shared library exports {unwanted}")


def check_size(options: argparse.Namespace) -> None:
    if options.config.lower() not in ("release", "relwithdebinfo", "minsizerel"):
        skip("an optimised build")
    before = build(EXAMPLE, OUR_HEADERS, "-Wl,--unresolved-symbols=ignore-all").stat().st_size
    growth = build(EXAMPLE, OUR_HEADERS, *options.dropin).stat().st_size - before
    print(f"the drop-in adds {growth} bytes")
    expect(growth <= MOST_GROWTH, f"that is more than {MOST_GROWTH}")


def check_three_ways(options: argparse.Namespace) -> None:
    """On the simulator, the example prints the same whichever headers and library it is built with."""
    if not options.headers or not options.stub:
        skip("NVIDIA's headers and link stub in LATECU_NVIDIA_DIR")
    ways = [[f"-I{options.headers[-1]}", f"-L{options.stub[-1]}", "-lcuda"]]
    ways += [[f"-I{folder}", *options.dropin] for folder in options.headers]
    for define in ("-DLATECU_CUDA_API_LEVEL=12", "-DLATECU_CUDA_API_LEVEL=13", "-DCUDA_API_PER_THREAD_DEFAULT_STREAM"):
        ways.append([OUR_HEADERS, "-std=c99", "-pedantic", define, *options.dropin])

    count = 1 << 16
    answer = f"first 21, last {21 + count - 1}, sum {21 * count + sum(range(count))}\n"
    environment = {"LD_LIBRARY_PATH": str(options.simulator.parent)}
    outputs = [output(build(EXAMPLE, *way), LATECU_DRIVER=str(options.simulator), **environment) for way in ways]
    expect(len(set(outputs)) == 1 and outputs[0].endswith(answer), f"the outputs are {outputs}")


def check_runtime(options: argparse.Namespace) -> None:
    """The drop-in and our headers go into one program with the CUDA runtime."""
    toolkit = Path(os.environ.get("CUDA_PATH", "/usr/local/cuda"))
    runtime = next(toolkit.glob("lib*/libcudart_static.a"), None) or skip(f"the CUDA runtime in {toolkit}")
    libraries = [*options.dropin, str(runtime), "-lrt", "-lstdc++"]
    program = build(HERE / "with_runtime.c", OUR_HEADERS, "-isystem", str(toolkit / "include"), *libraries)
    printed = output(program, CUDA_VISIBLE_DEVICES="", LATECU_DISABLE="1")
    expect(printed == "no GPU: cuInit gives 100\n", f"it printed {printed}")


def main() -> None:
    checks = {"linking": check_linking, "size": check_size, "three-ways": check_three_ways, "runtime": check_runtime}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("check", choices=checks)
    parser.add_argument("--archive", required=True, help="liblatecu-dropin.a")
    parser.add_argument("--config", default="", help="the build type")
    parser.add_argument("--shared", type=int, default=0, help="1 in a shared build of latecu")
    parser.add_argument("--simulator", type=Path, help="the simulator's libcuda.so.1")
    parser.add_argument("--headers", nargs="*", help="folders with NVIDIA's cuda.h, oldest first")
    parser.add_argument("--stub", nargs="*", help="folders with NVIDIA's link stub")
    options = parser.parse_args()
    options.dropin = [options.archive, "-ldl", "-pthread"]
    if re.search("__(asan|tsan|ubsan|gcov)_", output("nm", "--undefined-only", options.archive)):
        skip("a build without instrumentation")
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        checks[options.check](options)


if __name__ == "__main__":
    main()
