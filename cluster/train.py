"""Fit ridge on a Spark cluster: sum each shard, merge the sums, and solve once.

Spark schedules and retries. The mnistridge binary does all parsing and arithmetic.
"""

import argparse
import math
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark import RDD, SparkContext, SparkFiles

READING_FLAGS = ("--label", "--columns", "--weight", "--decimal", "--scale", "--order", "--precision")
READING_SWITCHES = ("--regress", "--header", "--no-header")
SOLVING_FLAGS = ("--lambda", "--intercept", "--test", "--test-labels")
SOLVING_SWITCHES = ("--confusion", "--json")
ENGINE_FLAGS = ("--kernel", "--max-memory")

LOCAL = "file:"
MERGE_FAN_IN = 4  # about this many sums meet at each node of the tree, the driver included


class JobError(Exception):
    """A failure that one sentence explains."""


@dataclass(frozen=True)
class Sums:
    """A sums file's bytes, and the shard that stands for them in messages."""

    shard: str
    content: bytes


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Spark clears its own local folders, even after a task that was killed.
    parent = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
    with tempfile.TemporaryDirectory(prefix="mnistridge-", dir=parent or None) as folder:
        yield Path(folder)


def save(folder: Path, parts: Iterable[Sums]) -> dict[Path, str]:
    """Write sums to files, and return the shard that each stands for."""
    files = {}
    for index, part in enumerate(parts):
        path = folder / f"{index}.npz"
        path.write_bytes(part.content)
        files[path] = part.shard
    return files


@dataclass(frozen=True)
class Engine:
    """The shipped binary, as every task and the driver call it."""

    binary_name: str
    flags: Sequence[str]
    reading_flags: Sequence[str]

    def run(self, command: str, files: dict[Path, str], flags: Sequence[str]) -> str:
        """Run a command on files, and return its report. Messages name each file's shard."""

        def with_shard_names(text: str) -> str:
            for path, shard in files.items():
                text = text.replace(str(path), shard.removeprefix(LOCAL))
            return text

        # Spark makes an added file executable before any task sees it.
        argv = [SparkFiles.get(self.binary_name), command, *map(str, files), *self.flags, *flags]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        if done.returncode == 0:
            sys.stderr.write(with_shard_names(done.stderr))
            return done.stdout
        if errors := re.findall(r"^mnistridge: (.*)", done.stderr, re.MULTILINE):
            raise JobError(with_shard_names(errors[-1]))
        sys.stderr.write(done.stderr)
        raise JobError(with_shard_names(f"{command} ended with status {done.returncode} on {next(iter(files))}"))

    def sums(self, files: dict[Path, str], flags: Sequence[str] = ()) -> Sums:
        with scratch_folder() as folder:
            output = folder / "sums.npz"
            self.run("sums", files, [*flags, f"--output={output}"])
            return Sums(min(files.values()), output.read_bytes())

    def sum_in_place(self, shard: str) -> Sums:
        return self.sums({Path(shard.removeprefix(LOCAL)): shard}, self.reading_flags)

    def sum_lines(self, shard: str, lines: Iterable[str]) -> list[Sums]:
        with scratch_folder() as folder:
            copy = folder / "shard"
            with copy.open("w", encoding="utf-8") as spool:
                for number, line in enumerate(lines, 1):
                    # Spark hides bytes that it cannot decode, which could make two labels one.
                    if "\N{REPLACEMENT CHARACTER}" in line:
                        raise JobError(f"{shard}, line {number}: this is not UTF-8 text; save the shard as UTF-8")
                    print(line, file=spool)
            return [self.sums({copy: shard}, self.reading_flags)]

    def merge(self, *parts: Sums) -> Sums:
        with scratch_folder() as folder:
            return self.sums(save(folder, parts))

    def solve(self, total: Sums, flags: Sequence[str]) -> str:
        with scratch_folder() as folder:
            return self.run("train", save(folder, [total]), flags)


def list_shards(spark: SparkContext, patterns: Iterable[str]) -> list[str]:
    """Expand files, folders and globs to full names, through Hadoop's file systems."""
    context: Any = spark  # PySpark has no public way to list files without reading them
    shards: list[str] = []
    for pattern in patterns:
        glob = context._jvm.org.apache.hadoop.fs.Path(pattern)
        store = glob.getFileSystem(context._jsc.hadoopConfiguration())
        found = [
            entry.getPath().toString()
            for match in store.globStatus(glob) or ()
            if not is_hidden(match)
            for entry in (store.listStatus(match.getPath()) if match.isDirectory() else [match])
            if not is_hidden(entry)
        ]
        if not found:
            raise JobError(f"no shard matches {pattern}")
        shards += found
    if repeated := [shard for shard, count in Counter(shards).items() if count > 1]:
        raise JobError(f"{repeated[0].removeprefix(LOCAL)} is named twice, so its rows would count twice")
    return sorted(shards)


def is_hidden(status: Any) -> bool:
    """Report whether Spark would skip a file, as it does _SUCCESS and checksums."""
    return bool(status.getPath().getName().startswith(("_", ".")))


def sum_shards(spark: SparkContext, engine: Engine, shards: Sequence[str]) -> RDD[Sums]:
    """Make one task for each shard. None holds its shard in memory."""
    local = [shard for shard in shards if shard.startswith(LOCAL)]
    parts = [spark.parallelize(local, len(local)).map(engine.sum_in_place)] if local else []
    for shard in shards:
        if not shard.startswith(LOCAL):
            lines = spark.textFile(re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", shard), minPartitions=1)  # a name, not a glob
            parts.append(lines.coalesce(1).mapPartitions(partial(engine.sum_lines, shard)))
    return spark.union(parts)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("shards", nargs="+", metavar="SHARD", help="a file, folder or glob that Spark can read")
    parser.add_argument("-o", "--output", required=True, type=Path, metavar="FILE", help="the model, on the driver")
    parser.add_argument("--binary", default=shutil.which("mnistridge"), metavar="FILE", help="default: found on PATH")
    for destination, title, flags, switches in (
        ("reading", "as for mnistridge sums", READING_FLAGS, READING_SWITCHES),
        ("solving", "as for mnistridge train", SOLVING_FLAGS, SOLVING_SWITCHES),
        ("engine", "as for both", ENGINE_FLAGS, ()),
    ):
        add = partial(parser.add_argument_group(title).add_argument, dest=destination, default=[])
        for flag in flags:
            add(flag, action="append", type=partial("{}={}".format, flag), metavar="VALUE")
        for switch in switches:
            add(switch, action="append_const", const=switch)
    arguments = parser.parse_intermixed_args()

    # Standardizing needs all the rows, so it waits for the merged sums.
    if (standard := "--scale=standard") in arguments.reading:
        arguments.reading.remove(standard)
        arguments.solving.append(standard)
    return arguments


def train(arguments: argparse.Namespace) -> str:
    """Fit and save the model, and return the report."""
    if not os.path.isfile(arguments.binary or ""):
        raise JobError("the mnistridge binary was not found; give its path with --binary")
    if not os.access(arguments.output.parent, os.W_OK):
        raise JobError(f"cannot write {arguments.output}; give -o a file in a writable folder on the driver")

    with SparkContext(appName="mnistridge") as spark:
        conf = spark.getConf()
        # Spark would log a stack trace for each attempt at a bad shard.
        spark.setLogLevel(conf.get("spark.log.level", "FATAL"))
        shards = list_shards(spark, arguments.shards)
        if LOCAL + os.path.abspath(arguments.output) in shards:
            raise JobError(f"{arguments.output} is one of the shards; give -o another file")
        spark.addFile(arguments.binary)
        threads = f"--threads={conf.get('spark.task.cpus', '1')}"
        engine = Engine(Path(arguments.binary).name, [threads, *arguments.engine], arguments.reading)
        depth = max(1, math.ceil(math.log(len(shards), MERGE_FAN_IN)))
        total = sum_shards(spark, engine, shards).treeReduce(engine.merge, depth)
        return engine.solve(total, [*arguments.solving, f"--output={arguments.output}"])


def explain(error: Py4JJavaError) -> str:
    """Return a task's own sentence from Spark's trace, or else the trace's first line."""
    trace = str(error.java_exception.toString())
    ours = re.search(rf"^[\w.]*{JobError.__name__}: (.*)", trace, re.MULTILINE)
    return ours[1] if ours else trace.splitlines()[0]


def main() -> None:
    try:
        print(train(parse_arguments()), end="")
    except (JobError, OSError) as error:
        sys.exit(f"mnistridge: {error}")
    except Py4JJavaError as error:
        sys.exit(f"mnistridge: {explain(error)}")


if __name__ == "__main__":
    main()
