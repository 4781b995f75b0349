"""What latecu-run reports of mistakes.cu. The arguments are the paths of latecu-run and of that program."""

import json
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from typing import Any

SOURCE = Path(__file__).resolve().with_name("mistakes.cu")
LATECU_RUN, PROGRAM = sys.argv[1:3]
LEAKS = ("--check", "all,leaks")
# The steps of mistakes.cu after which it can go on, each with the kind of its finding.
MISTAKES = {
    "race": "races",
    "unwritten": "init",
    "atomic": "init",
    "tiles": "overruns",
    "async": "races",
    "mask": "sync",
    "shuffle": "init",
    "streams": "streams",
}


def line_of(mark: str) -> int:
    lines = SOURCE.read_text("utf-8").splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {mark}"))


def run(*arguments: Path | str, folder: Path | None = None) -> subprocess.CompletedProcess[str]:
    return subprocess.run([LATECU_RUN, *arguments], cwd=folder, capture_output=True, encoding="utf-8", check=False)


def summary(errors: str) -> list[tuple[str, int]]:
    """Each finding's kind and count."""
    return [(kind, int(count or 1)) for kind, count in re.findall(r"^    (\w+), (?:once|(\d+) times): ", errors, re.M)]


def kinds(errors: str) -> list[str]:
    return [kind for kind, _ in summary(errors)]


def stack(errors: str, label: str) -> list[str]:
    found = re.search(rf"^    {label}:\n((?:        .*\n)+)", errors, re.M)
    return [line.strip() for line in found[1].splitlines()] if found else [errors]


class Report(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(suffix=" déjà")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def assert_stack_starts(self, errors: str, label: str, *marks: str) -> None:
        places = [frame.rpartition("/")[2] for frame in stack(errors, label)[: len(marks)]]
        self.assertEqual(places, [f"mistakes.cu:{line_of(mark)}" for mark in marks], errors)

    def assert_silent(self, *arguments: str) -> None:
        done = run(*arguments)
        self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_one_run_gives_every_finding_once(self) -> None:
        done = run(*LEAKS, PROGRAM, *MISTAKES, *MISTAKES, "leak", "status")
        self.assertEqual((done.returncode, done.stdout), (1, "status 0\n"))
        self.assertEqual(kinds(done.stderr), [*MISTAKES.values(), "leaks", "leaks"])
        self.assertEqual(re.findall(r"\[(\w+)\]$", done.stderr, re.M), kinds(done.stderr))
        self.assertTrue(done.stderr.endswith("latecu-run: failed, with 10 findings\n"))

    def test_a_copy_does_not_hide_unwritten_memory(self) -> None:
        self.assertEqual(kinds(run(PROGRAM, "copied").stderr), ["init"])

    def test_further_mistakes_and_their_mended_twins(self) -> None:
        for step, kind in (("barrier", "sync"), ("large", "init"), ("early-use", "streams"), ("early-free", "streams")):
            self.assertEqual(kinds(run(PROGRAM, step).stderr), [kind], step)
            self.assert_silent(*LEAKS, PROGRAM, "mended", step)

    def test_mended_twins_are_silent(self) -> None:
        for where in ("main", "threads", "plugin"):
            self.assert_silent(*LEAKS, PROGRAM, "mended", where, *MISTAKES, "copied", "overrun", "freed", "leak")

    def test_halting_makes_the_first_finding_an_error(self) -> None:
        done = run("--halt-on-error", PROGRAM, "race", "unwritten", "status")
        self.assertEqual((done.stdout, kinds(done.stderr)), ("status 719\n", ["races"]))

    def test_the_run_fails_however_the_program_ends(self) -> None:
        for steps, status in ((["race", "_exit"], 1), (["race", "abort"], -signal.SIGABRT), (["unwaited"], 1)):
            done = run(PROGRAM, *steps)
            self.assertEqual((done.returncode, kinds(done.stderr)), (status, ["races"]), steps)

    def test_threads_and_processes_add_to_one_count(self) -> None:
        ((_, each),) = summary(run(PROGRAM, "race").stderr)
        threads = run(*LEAKS, PROGRAM, "threads", "race", "leak")
        self.assertEqual(summary(threads.stderr), [("races", 16 * each), ("leaks", 16), ("leaks", 16)])
        children = run("sh", "-c", '"$0" race & "$0" race 2>&-; wait', PROGRAM)
        self.assertEqual((children.returncode, summary(children.stderr)), (1, [("races", 2 * each)]))

    def test_a_race_has_both_sides_and_the_launch(self) -> None:
        for where in ("main", "plugin"):
            errors = run(PROGRAM, where, "race").stderr
            self.assert_stack_starts(errors, "in the kernel", "RACY_READ", "INLINED_CALL")
            self.assert_stack_starts(errors, "the other write", "RACY_WRITE")
            self.assert_stack_starts(errors, "the launch", "RACE_LAUNCH", "RACE_STEP", "MAIN_STEP")
            self.assertEqual(len(stack(errors, "the launch")), 3)
            self.assertIn("neighbour", stack(errors, "in the kernel")[0])
            self.assertIn("race(bool) at ", stack(errors, "the launch")[0])
            self.assertNotIn("compile it with", errors)

    def test_memory_has_its_allocation_and_its_free(self) -> None:
        errors = run(PROGRAM, "unwritten").stderr
        self.assert_stack_starts(errors, "the launch", "UNWRITTEN_LAUNCH")
        self.assert_stack_starts(errors, "the allocation", "ALLOCATION", "UNWRITTEN_ALLOCATION")
        errors = run("--check", "none", PROGRAM, "overrun").stderr
        self.assert_stack_starts(errors, "in the kernel", "INCREMENT")
        self.assert_stack_starts(errors, "the launch", "OVERRUN_LAUNCH")
        self.assert_stack_starts(errors, "the allocation", "ALLOCATION")
        self.assert_stack_starts(run(PROGRAM, "freed").stderr, "the free", "EARLY_FREE")

    def test_a_kernels_stack_has_the_names_of_the_source(self) -> None:
        self.assertRegex(stack(run(PROGRAM, "atomic").stderr, "in the kernel")[0], r"^\w*[aA]tomicAdd\(")

    def test_unordered_work_has_both_calls(self) -> None:
        errors = run(PROGRAM, "streams").stderr
        for mark in ("UNORDERED_FILL", "UNORDERED_LAUNCH"):
            self.assertRegex(errors, rf":\n        \S.*use_two_streams\(bool\) at .*mistakes.cu:{line_of(mark)}\n")

    def test_a_program_without_debug_information_is_told_the_flag(self) -> None:
        stripped = self.folder / "stripped"
        subprocess.run(["strip", "--strip-debug", PROGRAM, "-o", stripped], check=True)
        errors = run(stripped, "race").stderr
        self.assertRegex(stack(errors, "the launch")[0], r"race\(bool\) at stripped\+0x")
        self.assertIn("compile it with -g.", errors)

    def test_leaks_have_where_they_were_made(self) -> None:
        for steps in (["leak"], ["plugin", "leak"], ["plugin", "leak", "unload"]):
            errors = run(*LEAKS, PROGRAM, *steps).stderr
            self.assertEqual(kinds(errors), ["leaks", "leaks"])
            self.assert_stack_starts(errors, "where a device allocation was made", "ALLOCATION", "LEAKED_MEMORY")
            self.assert_stack_starts(errors, "where a stream was made", "LEAKED_STREAM")

    def test_what_is_no_leak(self) -> None:
        self.assert_silent(PROGRAM, "leak")
        for steps in (["leak", "reset"], ["static"], ["plugin", "static"], ["plugin", "static", "unload"]):
            self.assert_silent(*LEAKS, PROGRAM, *steps)
        self.assertEqual(kinds(run(*LEAKS, PROGRAM, "leak", "overrun").stderr), ["faults"])

    def test_suppressions_reach_children_in_other_folders(self) -> None:
        rules = "races kernel=exchange function=neighbour\nleaks file=run/mistakes.cu\n"
        (self.folder / "rules").write_text(rules, "utf-8")
        script = 'cd / && "$0" race leak'
        done = run(*LEAKS, "--suppressions", "rules", "sh", "-c", script, PROGRAM, folder=self.folder)
        self.assertEqual((done.returncode, done.stderr), (0, "latecu-run: summary: 0 findings, and 3 suppressed\n"))

    def test_bad_files_are_refused_before_the_program_starts(self) -> None:
        (self.folder / "rules").write_text("races\nraces kernel=\n", "utf-8")
        for option, file, words in (("--suppressions", "rules", "line 2: "), ("--sarif", "no/file", "cannot write")):
            done = run(option, file, PROGRAM, "status", folder=self.folder)
            self.assertEqual((done.returncode, done.stdout), (2, ""))
            self.assertIn(words, done.stderr)

    def sarif_results(self, *arguments: str) -> Any:  # noqa: ANN401
        file = self.folder / "findings.sarif"
        run("--sarif", file, *arguments, folder=SOURCE.parent)
        document = json.loads(file.read_text("utf-8"))
        self.assertEqual(document["version"], "2.1.0")
        return document["runs"][0]["results"]

    def test_sarif_has_the_findings_of_this_run(self) -> None:
        results = self.sarif_results(*LEAKS, "sh", "-c", '"$0" race; "$0" unwritten leak race', PROGRAM)
        self.assertEqual([result["ruleId"] for result in results], ["races", "init", "leaks", "leaks"])
        root = next((folder for folder in SOURCE.parents if (folder / ".git").exists()), SOURCE.parent)
        for result, mark in zip(results, ("RACY_READ", "INCREMENT", "ALLOCATION", "LEAKED_STREAM"), strict=True):
            place = result["locations"][0]["physicalLocation"]
            self.assertEqual(place["artifactLocation"]["uri"], SOURCE.relative_to(root).as_posix())
            self.assertEqual(place["region"]["startLine"], line_of(mark))
        self.assertEqual(self.sarif_results(PROGRAM, "mended", "race"), [])

    def test_a_debugger_stops_at_a_finding(self) -> None:
        self.assertEqual(run("--break", PROGRAM, "race", "status").stdout, "status 0\n")
        gdb = ["gdb", "-batch", "-nx", "-iex", "set debuginfod enabled off", "-ex", "run"]
        if not shutil.which("gdb") or "exited normally" not in run(*gdb, "--args", PROGRAM, "race").stdout:
            self.skipTest("needs gdb, and permission to trace")
        output = run("--break", *gdb, "-ex", "continue", "--args", PROGRAM, "race", "race", "status").stdout
        self.assertRegex(output, r"(?s)SIGTRAP.*status 0\n.*exited normally")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
