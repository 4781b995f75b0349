"""What latecu-run promises, tried from an installed tree on programs that know nothing of latecu. Needs no toolkit."""

import os
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from scratch import Scratch, expect

SIMULATED = "1 x latecu simulated GPU, sm_90, CUDA 13020\n"
RACE = ["kernel 'store'", "races with"]
DEVICES: list[list[str]] = [[], ["--cpu"]]
RUNTIME_FUNCTIONS = ["cudaRuntimeGetVersion", "cudaMalloc", "cudaMemset", "cudaMemcpy"]


class Runner:
    def __init__(self, scratch: Scratch, prefix: Path) -> None:
        self.scratch = scratch
        self.program = prefix / "bin/latecu-run"

    def start(self, *arguments: str, **variables: str) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.program, *arguments],
            cwd=self.scratch.path,
            env=self.scratch.environment | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, *arguments: str, **variables: str) -> tuple[int, str, str]:
        """The exit status, standard output and standard error."""
        with self.start(*arguments, **variables) as process:
            output, errors = process.communicate()
        return process.returncode, output, errors

    def passes(self, *arguments: str, printing: str, what: str, **variables: str) -> None:
        expect(self(*arguments, **variables), (0, printing, ""), what)

    def fails(self, *arguments: str, saying: Sequence[str], what: str, status: int = 1) -> None:
        actual, _, errors = self(*arguments)
        has_words = all(words in errors for words in saying)
        expect((actual, saying if has_words else errors), (status, saying), what)


def build_decoy(scratch: Scratch, soname: str, functions: Sequence[str], *flags: str) -> Path:
    """A library in the place of NVIDIA's, whose functions all fail."""
    library = scratch.path / "nvidia" / soname
    library.parent.mkdir(exist_ok=True)
    source = scratch.path / "decoy.c"
    source.write_text("".join(f"int {name}(void) {{ return 999; }}\n" for name in functions), "utf-8")
    scratch.run(scratch.options.cc, "-shared", "-fPIC", f"-Wl,-soname,{soname}", *flags, source, "-o", library)
    return library


def build_driver_clients(scratch: Scratch, prefix: Path) -> None:
    """Each has a run path that leads to a decoy."""
    cc = scratch.options.cc
    scratch.run(cc, "-c", f"-I{prefix}/include/latecu/cuda", scratch.projects / "run/driver_client.c")
    functions = [name for name in scratch.run("nm", "--undefined-only", "driver_client.o").split() if name[:2] == "cu"]
    decoy = build_decoy(scratch, "libcuda.so.1", functions)
    decoy.with_name("libcuda.so").symlink_to(decoy.name)
    for name, tags in (("client", "--disable-new-dtags"), ("client-runpath", "--enable-new-dtags")):
        scratch.run(cc, "driver_client.o", decoy, "-ldl", f"-Wl,{tags},-rpath,{decoy.parent}", "-o", name)
    expect(scratch.run("./client"), "0 x none, sm_00, CUDA 0\n", "on its own, the program gets the decoy")


def check_libraries(run: Runner) -> None:
    scratch = run.scratch
    run.passes("--", "./client", printing=SIMULATED, what="the simulator comes before an RPATH")
    run.passes("./client-runpath", printing=SIMULATED, what="and before a RUNPATH")
    expect("1 x latecu CPU device" in run("--cpu", "./client")[1], True, "so does the CPU device")
    for device in DEVICES:
        expect(run(*device, "./client", "dlopen", "libcuda.so")[1], "same\n", "it answers to libcuda.so")
    run.passes("env", "-u", "LD_PRELOAD", "./client-runpath", printing=SIMULATED, what="a child may drop LD_PRELOAD")

    for major in (12, 13):
        soname = f"libcudart.so.{major}"
        decoy = build_decoy(scratch, soname, RUNTIME_FUNCTIONS, "-Wl,--default-symver")
        source, run_path = scratch.projects / "runtime/from_c.c", f"-Wl,--disable-new-dtags,-rpath,{decoy.parent}"
        scratch.run(scratch.options.cc, source, decoy, run_path, "-o", "runtime")
        for device in DEVICES:
            run.passes(*device, "./runtime", printing=f"CUDA {major}, result 0, byte 42\n", what=f"{soname} is ours")
    elsewhere = {"LATECU_DISABLE": "1", "LATECU_DRIVER": "nvidia/libcuda.so.1", "LD_PRELOAD": str(decoy)}
    run.passes("./runtime", printing="CUDA 13, result 0, byte 42\n", what="no variable leads elsewhere", **elsewhere)
    expect("cuMemAlloc" in run("./runtime", LATECU_TRACE="1")[2], True, "the runtime's calls can be traced")


def check_findings(run: Runner) -> None:
    run.fails("./client", "race", saying=[*RACE, "1 finding\n"], what="a finding fails a program that ignores errors")
    run.fails("--check", "init", "--check= Races", "./client", "race", saying=RACE, what="checks add up")
    run.passes("--check", "init", "./client", "race", printing=SIMULATED, what="only the checks that are named run")
    for options in (["--check", "none"], ["--cpu"]):
        run.fails(*options, "./client", "overrun", saying=["kernel 'store'"], what="bounds are always checked")
    script = "./client race 2>/dev/null; ./client overrun 2>&-; ./client"
    run.fails("sh", "-c", script, saying=[*RACE, "2 findings"], what="children's findings count, silenced or not")
    run.fails("./client", "orphan", saying=RACE, what="so do those of a child that outlives the program")
    run.fails("sh", "-c", "./client race; exit 7", status=7, saying=RACE, what="the program's own failure comes first")
    run.fails("./client", "bad-ptx", saying=["could not run"], what="code that is refused fails the run")
    expect(run("./client", "race")[2].count(RACE[1]), 1, "a finding is printed once")


def check_options(run: Runner) -> None:
    settings = ["--devices", "2", "--gpu", "sm_86", "--cuda", "12.0", "--seed", "7", "--nvml", "temperature=95"]
    described = "2 x latecu simulated GeForce RTX 3090, sm_86, CUDA 12000\n"
    run.passes(*settings, "./client", printing=described, what="settings arrive")
    expect(
        run("--fail", "cuInit:802", "./client")[1], "0 x none, sm_00, CUDA 13020\n", "a function can be made to fail"
    )
    for wrong, words in (
        (["--check", "all,racse", "true"], "--check racse"),
        (["--check", "", "true"], "empty"),
        (["--devices", "many", "true"], "--devices many"),
        (["--gpu", "sm_1", "true"], "--gpu sm_1"),
        (["--cuda", "9.0", "true"], "--cuda"),
        (["--cpu", "--check", "all", "true"], "--cpu"),
        (["--bogus", "true"], "--bogus"),
        (["--"], "no program"),
    ):
        run.fails(*wrong, status=2, saying=[words], what=f"{wrong} is refused")
    expect("--check CHECKS" in run("--help")[1], True, "there is help")
    arguments = ["--cpu", "--", "[a,b]", "", "two words"]
    expect(run("printf", "<%s>", *arguments)[1], "".join(f"<{each}>" for each in arguments), "arguments arrive whole")


def check_starting(run: Runner) -> None:
    scratch = run.scratch
    for name, first_line in (("script", "#!/bin/sh\n"), ("bare-script", "")):
        (scratch.path / name).write_text(f"{first_line}./client\n", "utf-8")
        (scratch.path / name).chmod(0o755)
        path = f"{scratch.path}:{os.environ['PATH']}"
        run.passes(name, printing=SIMULATED, what=f"{name} is found on the PATH", PATH=path)
    run.fails("./missing", status=127, saying=["cannot run ./missing"], what="a missing program is named")
    run.fails("./decoy.c", status=126, saying=["Permission denied"], what="as is one that cannot start")
    run.fails("true", status=0, saying=["no process started"], what="a run that checked nothing says so")

    for name in ("temporary", "temporary files"):
        (scratch.path / name).mkdir()
        run.passes("./client", printing=SIMULATED, what=f"TMPDIR may be '{name}'", TMPDIR=str(scratch.path / name))
        expect(list((scratch.path / name).iterdir()), [], "nothing is left there")
    wrapper = build_decoy(scratch, "libwrapper.so", ["cuDeviceGetName"])
    unnamed = SIMULATED.replace("latecu simulated GPU", "none")
    run.passes("./client", printing=unnamed, what="the user's LD_PRELOAD stays first", LD_PRELOAD=str(wrapper))
    expect("CPU device" in run(str(run.program), "--cpu", "./client")[1], True, "the innermost latecu-run decides")


def check_sanitizer(run: Runner) -> None:
    """The compiler must have the sanitizer's runtime, and that must work on this machine."""
    cc, decoys = run.scratch.options.cc, run.scratch.path / "nvidia"
    link = [cc, "-fsanitize=address", "driver_client.o", f"-L{decoys}", f"-Wl,-rpath,{decoys}", "-lcuda", "-ldl"]
    commands: list[list[str]] = [[*link, "-o", "sanitized"], ["./sanitized"]]
    if any(
        subprocess.run(each, cwd=run.scratch.path, capture_output=True, check=False).returncode for each in commands
    ):
        print("not tried: AddressSanitizer does not work here")
        return
    run.passes("./sanitized", printing=SIMULATED, what="a program with AddressSanitizer runs")


def check_signals(run: Runner) -> None:
    expect(run("sh", "-c", "exit 42")[0], 42, "the exit status is passed on")
    expect(run("sh", "-c", "kill -USR1 $$")[0], -signal.SIGUSR1, "and so is death by a signal")
    for name in ("TERM", "USR2"):
        with run.start("sh", "-c", f"trap 'exit 9' {name}; echo ready; while :; do sleep 0.05; done") as process:
            assert process.stdout
            process.stdout.readline()
            process.send_signal(signal.Signals[f"SIG{name}"])
            expect(process.wait(), 9, f"SIG{name} reaches the program")
    with run.start("sh", "-c", "echo ready; read line", TMPDIR=str(run.scratch.path)) as process:
        assert process.stdout
        process.stdout.readline()
        process.kill()
        expect(process.stdout.read(), "", "the program does not outlive a killed latecu-run")


def check_ctest(scratch: Scratch, prefix: Path) -> None:
    build = scratch.configure(scratch.projects / "run", CMAKE_PREFIX_PATH=prefix, CLIENT=scratch.path / "client")
    output = scratch.run(scratch.options.cmake.with_name("ctest"), "--test-dir", build)
    expect("0 tests failed out of 2" in output, True, "under CTest, latecu::run fails only the racy test")


def latecu_run(scratch: Scratch) -> None:
    prefix = scratch.installation("moved: déjà $LIB vu")
    runner = Runner(scratch, prefix)
    build_driver_clients(scratch, prefix)
    for check in (check_libraries, check_findings, check_options, check_starting, check_sanitizer, check_signals):
        check(runner)
    check_ctest(scratch, prefix)
    next(prefix.rglob("libcudart.so.12")).unlink()
    runner.fails("true", status=125, saying=["libcudart.so.12 is missing"], what="a broken installation runs nothing")
