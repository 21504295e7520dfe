"""How each side of a comparison is timed."""

import json
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

BUDGET = 0.3  # seconds for which one side repeats its work in a turn


@dataclass
class Timing:
    seconds: float
    note: str = ""


Timer = Callable[[], Timing]


@dataclass
class Case:
    work: str
    peer: str
    theirs: Timer
    ours: Timer
    target: float = 1
    avx2_target: float = 1


def calls(work: Callable[[], object], reset: Callable[[], object] = lambda: None) -> Timer:
    """Times a function by its median. Text that it returns becomes the note."""

    def timer() -> Timing:
        times, start = [], time.perf_counter()
        while True:
            reset()
            before = time.perf_counter()
            result = work()
            times.append(time.perf_counter() - before)
            if time.perf_counter() - start > (BUDGET if len(times) >= 5 else 5 * BUDGET):
                return Timing(statistics.median_low(times), result if isinstance(result, str) else "")

    return timer


def best_of(*timers: Timer) -> Timer:
    return lambda: min((timer() for timer in timers), key=lambda timing: timing.seconds)


# A child's peak memory starts from its parent's, so the parent must be small.
MEASURE = """
import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_WRONLY, 0) for fd in (1, 2)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss >> (20 if sys.platform == "darwin" else 10))
sys.exit(status != 0)
"""


def process(*command: str | Path) -> Timer:
    """Times a whole process, and notes its peak memory."""

    def timer() -> Timing:
        runs: list[tuple[float, ...]] = []
        while sum(run[0] for run in runs) < BUDGET and len(runs) < 15:
            output = subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command])
            runs.append(tuple(map(float, output.split())))
        seconds, mebibytes = statistics.median_low(runs)
        return Timing(seconds, f"{mebibytes:.0f} MiB")

    return timer


def script(name: str, *args: str | Path) -> Timer:
    return process(sys.executable, Path(__file__).with_name(name), *args)


@dataclass
class Ours:
    flags: list[str]
    scratch: Path

    def output(self, *args: str | Path) -> str:
        return subprocess.check_output(["mnistridge", *args], text=True).strip()

    def library(self, workload: str, way: str = "mnistridge") -> Timer:
        """Times a workload of package bench."""

        def timer() -> Timing:
            beside = "none" if way == "mnistridge" else way
            report = self.output("bench", workload, "--json", "--beside", beside, "--time", f"{BUDGET}s", *self.flags)
            result = json.loads(report)["results"][0]
            note = f"objective {result['value']:.1f}" if workload.startswith("softmax") else ""
            return Timing(result["seconds"][way], note)

        return timer

    def phase(self, name: str, *args: str | Path) -> Timer:
        """Times one phase of a command, or several with + between them, by the reports of new processes."""

        def timer() -> Timing:
            times: list[float] = []
            start = time.perf_counter()
            while len(times) < 3 or time.perf_counter() - start < BUDGET:
                report = json.loads(self.output(*args, "--json", *self.flags))
                times.append(sum(report["seconds"][part] for part in name.split("+")))
            return Timing(statistics.median_low(times), report.get("rung", ""))

        return timer

    def command(self, *args: str | Path) -> Timer:
        return process("mnistridge", *args, *self.flags)
