"""Models the main NEON loops with llvm-mca, and prints each one's share of the vector units' peak.

Run it from the repository's root. It needs Go and LLVM 19, and no Arm CPU. The model assumes
that all data is in the L1 cache, so its figures are not timings.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

VECTOR_UNITS = {"neoverse-n1": 2, "neoverse-v2": 4}
TILE_TARGET = 0.85
TILES = {
    "float64 tile": "multiply4x12NEON",
    "float64 tile that skips zeros": "multiplyListed4x12NEON",
    "float32 tile": "multiplySingle4x24NEON",
    "byte tile": "multiplyBytes4x24NEONDot",
}
OTHERS = {
    "double-double tile": "multiplyDDNEON",
    "dots, five outputs": "dots2x5Float64NEON",
    "triangular solve": "solveNEON",
    "exponentials": "expNEON",
    "packing float64": "copyFloat64NEON",
    "packing float32, transposed": "transposeFloat32NEON",
    "draining byte sums": "drainNEONDot",
    "pooling": "pool5NEONDot",
}


def is_vector_work(instruction: str) -> bool:
    """Loads, stores and copies between registers do not count."""
    return bool(re.match(r"(?!ld|st|mov)\w+\s+v\d", instruction))


def main_loop(binary: Path, kernel: str) -> list[str]:
    """Returns the innermost loop that has the most vector work."""
    symbol = f"github.com/mnistridge/mnistridge/internal/micro.{kernel}.abi0"
    command = ["llvm-objdump-19", "--mattr=+dotprod", "--no-show-raw-insn", f"--disassemble-symbols={symbol}"]
    listing = subprocess.check_output([*command, binary], text=True)
    code = {int(address, 16): text for address, text in re.findall(r"^\s+(\w+):\s+([^<\n]+)", listing, re.MULTILINE)}
    loops = []
    last_end = 0
    for end, text in code.items():
        branch = re.match(r"b\.\w+\s+0x(\w+)", text)
        if branch and last_end < int(branch[1], 16) <= end:
            body = [code[address] for address in range(int(branch[1], 16), end, 4)]
            loops.append(["top:", *body, text.replace(f"0x{branch[1]}", "top")])
            last_end = end
    return max(loops, key=lambda loop: sum(map(is_vector_work, loop)))


def share_of_peak(loop: list[str], cpu: str) -> float:
    rounds = 1000
    command = ["llvm-mca-19", "-mtriple=aarch64", f"-mcpu={cpu}", f"-iterations={rounds}"]
    report = subprocess.check_output(command, input="\n".join(loop), text=True)
    cycles = int(re.findall(r"Total Cycles:\s+(\d+)", report)[0])
    return rounds * sum(map(is_vector_work, loop)) / (VECTOR_UNITS[cpu] * cycles)


def main() -> None:
    print("| Loop | Neoverse N1 | Neoverse V2 |\n|---|--:|--:|")
    missed = []
    with tempfile.TemporaryDirectory() as scratch:
        binary = Path(scratch) / "mnistridge"
        target = {"GOOS": "linux", "GOARCH": "arm64"}
        subprocess.check_call(["go", "build", "-o", binary, "./cmd/mnistridge"], env=os.environ | target)
        for name, kernel in (TILES | OTHERS).items():
            loop = main_loop(binary, kernel)
            shares = [share_of_peak(loop, cpu) for cpu in VECTOR_UNITS]
            print("|", name, "|", " | ".join(f"{share:.0%}" for share in shares), "|")
            if name in TILES and min(shares) < TILE_TARGET:
                missed.append(name)
    if missed:
        sys.exit(f"below {TILE_TARGET:.0%}: {', '.join(missed)}")


if __name__ == "__main__":
    main()
