"""The checks of check_packaging.py that concern the drop-ins of NVIDIA's other libraries."""

import re
import shlex
from pathlib import Path

from scratch import ROOT, Scratch, expect

C_RUNTIME = {"libc", "libdl", "libpthread"}


def fake_math_library(scratch: Scratch, cuda_major: int) -> Path:
    library = scratch.path / f"math {cuda_major}/libmaths.so.{cuda_major}"
    library.parent.mkdir(exist_ok=True)
    flags = ["-shared", "-fPIC", f"-DCUDA={cuda_major}", f"-Wl,-soname,{library.name}"]
    own_strlen = library.with_name("strlen.c")
    own_strlen.write_text("unsigned long strlen(const char* text) { return *text ? 1 + strlen(text + 1) : 0; }\n")
    scratch.run(scratch.options.cc, *flags, ROOT / "tests/libraries/fake_math_library.c", own_strlen, "-o", library)
    return library


def check_versions(scratch: Scratch, program: Path, cuda_major: int) -> None:
    for major in (12, 13):
        output = scratch.run(program, LATECU_CUBLAS=fake_math_library(scratch, major), LATECU_DISABLE="1")
        found = f"status 0, major {major}, loaded 1" if major == cuda_major else "status 1, major 0, loaded 0"
        expect(output, f"{found}, NVML 9\n", f"a program of CUDA {cuda_major} meets the cuBLAS of CUDA {major}")
    expect(scratch.needed(program) - C_RUNTIME, set(), "it needs only the C runtime")


def check_library_dropins(scratch: Scratch, **where: Path | str) -> None:
    project, maths = scratch.projects / "libraries", fake_math_library(scratch, 13)
    build = scratch.build(project, "build-libraries", MATHS=maths, **where)
    check_versions(scratch, build / "versions", 12)
    expect(scratch.run(build / "from-file"), "status 1, major 0, loaded 0\n", "a drop-in from a file starts without it")
    output = scratch.run(build / "from-file", LD_LIBRARY_PATH=maths.parent)
    expect(output, "status 0, major 12, loaded 1\n", "and finds it by its soname")
    functions = re.findall(r"EXPORT\((\w+)", (build / "maths.dropin/exports.inc").read_text("utf-8"))
    expect(("cufftCreate" in functions, "cublasCreate_v2" in functions), (True, False), "it has the names that match")

    toolkit = scratch.path / "toolkit"
    for folder in ("bin", "include"):
        (toolkit / folder).mkdir(parents=True, exist_ok=True)
    for major in (13, 12):
        (toolkit / "include/cuda_runtime_api.h").write_text(f"#define CUDART_VERSION {major}010\n")
        scratch.build(project, "build-libraries", CUDAToolkit_BIN_DIR=toolkit / "bin")
        check_versions(scratch, build / "versions", major)

    scratch.build(project, "build-libraries", LATECU_CUDA_MAJOR="13")
    check_versions(scratch, build / "versions", 13)


def check_library_pkg_config(scratch: Scratch, folder: Path) -> None:
    for major in (12, 13):
        packages = (f"latecu-dropin-cublas-{major}", f"latecu-dropin-nvml-{major}")
        flags = shlex.split(scratch.run("pkg-config", "--cflags", "--libs", *packages, PKG_CONFIG_LIBDIR=folder))
        scratch.run(scratch.options.cc, scratch.projects / "libraries/versions.c", *flags, "-o", "versions")
        check_versions(scratch, scratch.path / "versions", major)
