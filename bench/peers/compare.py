"""Runs mnistridge and its peers in turn, and prints the median ratios. Start it with bench/peers.sh."""

import argparse
import os
import re
import statistics
import tempfile
import time
import warnings
from pathlib import Path

SUITES = [
    "mnist",
    "cold",
    "algebra",
    "shapes",
    "files",
    "tables",
    "sweep",
    "classical",
    "cv",
    "calibrate",
    "conv",
    "untuned",
]


def show(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{seconds * 1e6:.1f} µs"
    return f"{seconds * 1e3:.1f} ms" if seconds < 1 else f"{seconds:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(prog="bench/peers.sh", description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; the default is mnist")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--kernel", choices=["avx2"], help="hold both sides to AVX2")
    parser.add_argument("--rounds", type=int, default=5, help="turns for each side (default: 5)")
    parser.add_argument("--only", default="", metavar="REGEXP", help="run only the work whose name matches")
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"there is no suite {unknown.pop()}")

    # OpenBLAS reads these as it loads.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = str(args.threads)
    if args.kernel:
        os.environ["OPENBLAS_CORETYPE"] = "Haswell"
        os.environ["OPENBLAS_L2_SIZE"] = "512"  # with blocks sized for a larger L2 cache, that kernel crashes
    warnings.simplefilter("ignore")
    import suites
    import threadpoolctl
    from timing import Ours, Timing

    blas = next(pool for pool in threadpoolctl.threadpool_info() if pool["internal_api"] == "openblas")
    print(f"OpenBLAS {blas['version']} chose its {blas['architecture']} kernel; threads: {args.threads}\n")
    print("| Work | Peer | Peer's time | Ours | Ratio | Target | Notes |\n|---|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as scratch:
        ours = Ours(
            ["--threads", str(args.threads), *(["--kernel", args.kernel] if args.kernel else [])], Path(scratch)
        )
        for suite in args.suites or ["mnist"]:
            for case in getattr(suites, suite)(ours):
                if not re.search(args.only, case.work):
                    continue
                turns: list[tuple[Timing, Timing]] = []
                start = time.perf_counter()
                while len(turns) < args.rounds and (len(turns) < 3 or time.perf_counter() - start < 20):
                    theirs = case.theirs()
                    time.sleep(0.15)  # OpenBLAS's threads spin for a while after a call
                    turns.append((theirs, case.ours()))
                ratio = statistics.median(theirs.seconds / mine.seconds for theirs, mine in turns)
                times = [show(statistics.median(turn[side].seconds for turn in turns)) for side in (0, 1)]
                target = min(case.target, case.avx2_target) if args.kernel else case.target
                verdict = f"{target:g}×" + (" **missed**" if ratio < target else "")
                notes = " against ".join(filter(None, [turns[-1][1].note, turns[-1][0].note]))
                print("|", " | ".join([case.work, case.peer, *times, f"{ratio:.2f}×", verdict, notes]), "|", flush=True)


if __name__ == "__main__":
    main()
