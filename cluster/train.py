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
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JJavaError  # type: ignore[import-untyped]
from pyspark import RDD, SparkContext, SparkFiles, StorageLevel

COLUMN_FLAGS = ("--label", "--columns", "--drop", "--categorical", "--weight")
READING_FLAGS = (*COLUMN_FLAGS, "--missing", "--decimal", "--scale", "--order", "--precision")
READING_SWITCHES = ("--regress", "--classify", "--exact-text", "--header", "--no-header")
SOLVING_FLAGS = ("--lambda", "--intercept", "--test", "--test-labels")
SOLVING_SWITCHES = ("--confusion", "--json")
ENGINE_FLAGS = ("--kernel", "--max-memory")

LOCAL = "file:"
BINARY_NAME = "mnistridge"
MERGE_FAN_IN = 8  # this many sums meet at each node of the tree
PIECE_BYTES = 32 << 10  # PySpark shuffles up to a thousand records at a time
PIECES_PER_RESULT = 1024

# Files pass through Spark in pieces, so that Python never holds one. A piece is
# the shard that stands for its file in messages, an offset, and the bytes there.
Piece = tuple[str, int, bytes]
# Local files, and the shard that each stands for.
Files = dict[Path, str]


class JobError(Exception):
    """A failure that one sentence explains."""


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # Spark clears its own local folders, even after a task that was killed.
    parent = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
    with tempfile.TemporaryDirectory(prefix="mnistridge-", dir=parent or None) as folder:
        yield Path(folder)


def cut(files: Files) -> Iterator[Piece]:
    """Read files as pieces. An empty file has none."""
    for path, shard in files.items():
        with path.open("rb") as file:
            for index, content in enumerate(iter(partial(file.read, PIECE_BYTES), b"")):
                yield shard, index * PIECE_BYTES, content


def assemble(folder: Path, pieces: Iterable[Piece]) -> Files:
    """Write pieces, which may come in any order, to files. Return those in the order of their shards."""
    paths: dict[str, Path] = {}
    for shard, offset, content in pieces:
        is_new = shard not in paths
        path = paths.setdefault(shard, folder / f"{len(paths)}.npz")
        with path.open("wb" if is_new else "r+b") as file:
            file.seek(offset)
            file.write(content)
    return {paths[shard]: shard for shard in sorted(paths)}


def visible(text: str) -> str:
    """Spell out the control characters in a message, which a terminal might obey. Its lines stay apart."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda control: ascii(control[0])[1:-1], text)


def partition_folders(shard: str) -> list[str]:
    """Return the folders named column=value, as partitionBy makes them, that lead directly to a shard."""
    inner_first = reversed(shard.split("/")[:-1])
    return list(takewhile(lambda folder: "=" in folder, inner_first))[::-1]


@dataclass(frozen=True)
class Engine:
    """The shipped binary, as the tasks or the driver call it."""

    flags: Sequence[str]
    memory_setting: str = "--max-memory"  # what a user must raise to allow more

    def run(self, command: str, files: Files, flags: Sequence[str]) -> str:
        """Run a command on files, and return its report. Messages name each file's shard."""

        def reworded(text: str) -> str:
            for path, shard in files.items():
                text = text.replace(str(path), shard.removeprefix(LOCAL))
            return text.replace("--max-memory", self.memory_setting)

        # Spark makes an added file executable before any task sees it.
        argv = [SparkFiles.get(BINARY_NAME), command, *map(str, files), *self.flags, *flags]
        try:
            done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        except OSError as error:
            raise JobError(f"cannot run --binary ({error.strerror}); give a static build for every machine") from error
        if done.returncode != 0:
            raise JobError(reworded(explain_status(command, next(iter(files)), done.returncode, done.stderr)))
        sys.stderr.write(visible(reworded(done.stderr)))
        return done.stdout

    def sums(self, files: Files, flags: Sequence[str]) -> Iterator[Piece]:
        """Return the sums of files or, if they have no rows, what a later merge must check of them."""
        with scratch_folder() as folder:
            output = folder / "sums.npz"
            try:
                self.run("sums", files, [*flags, f"--output={output}"])
            except JobError as error:
                if re.search(r" is empty(: there is a header but no rows of data|, with shape \[.*\])?$", str(error)):
                    yield from cut(files)  # a lone line must be the header of the other shards
                elif not str(error).endswith("none with a weight above zero"):
                    raise
            else:
                yield from cut({output: min(files.values())})

    def sum_in_place(self, flags: Sequence[str], shard: str) -> Iterator[Piece]:
        return self.sums({Path(shard.removeprefix(LOCAL)): shard}, flags)

    def sum_lines(self, flags: Sequence[str], shard: str, lines: Iterable[str]) -> Iterator[Piece]:
        with scratch_folder() as folder:
            copy = folder.joinpath(*partition_folders(shard), "shard")  # one of them may be the label
            copy.parent.mkdir(parents=True, exist_ok=True)
            with copy.open("w", encoding="utf-8") as spool:
                for number, line in enumerate(lines, 1):
                    # Spark hides bytes that it cannot decode, which could make two labels one.
                    if "\N{REPLACEMENT CHARACTER}" in line:
                        raise JobError(f"{shard}, line {number}: this is not UTF-8 text; save the shard as UTF-8")
                    print(line, file=spool)
            yield from self.sums({copy: shard}, flags)

    def merge(self, pieces: Iterable[Piece]) -> Iterator[Piece]:
        with scratch_folder() as folder:
            if files := assemble(folder, pieces):
                yield from self.sums(files, ())

    def solve(self, pieces: Iterable[Piece], flags: Sequence[str]) -> str:
        with scratch_folder() as folder:
            if not (files := assemble(folder, pieces)):
                raise JobError("no shard has any rows, or any with a weight above zero")
            return self.run("train", files, flags)


def explain_status(command: str, file: Path, status: int, stderr: str) -> str:
    """Return why the binary failed. Its own error is its last line; any before that are notes."""
    prefix = "mnistridge: "
    lines = [line.strip() for line in stderr.splitlines() if line.strip()]
    if status == 1 and lines and lines[-1].startswith(prefix):
        return lines[-1].removeprefix(prefix)
    ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
    others = [line for line in lines if not line.startswith(prefix)]
    return ": ".join([f"{command} {ending} on {file}", *others[:3]])


def mebibytes(size: str) -> float:
    """Read one of Spark's memory settings, such as 2g. A bare number is in MiB."""
    parts = re.fullmatch(r"(\d+)([kmgtp]?)(b?)", size.strip().lower())
    if not parts:
        raise JobError(f"{size!r} is not a size that Spark can read")
    number, prefix, byte = parts.groups()
    return int(number) * 1024.0 ** ("bkmgtp".index(prefix or byte or "m") - 2)


def memory_allowance(conf: Mapping[str, str], role: str) -> int:
    """Return the bytes that Spark allows beside the JVM's heap, to the "driver" or to one task of an "executor"."""
    if overhead := conf.get(f"spark.{role}.memoryOverhead"):
        allowed = mebibytes(overhead)
    else:
        factor = conf.get(
            f"spark.{role}.memoryOverheadFactor", conf.get("spark.kubernetes.memoryOverheadFactor", "0.1")
        )
        heap = mebibytes(conf.get(f"spark.{role}.memory", "1g"))
        allowed = max(float(factor) * heap, mebibytes(conf.get(f"spark.{role}.minMemoryOverhead", "384m")))
    if role == "executor":
        allowed /= max(int(conf.get("spark.executor.cores", "1")) // int(conf.get("spark.task.cpus", "1")), 1)
    return max(int(allowed * 2**20), 1)


def in_cluster_mode(conf: Mapping[str, str]) -> bool:
    """Report whether the driver runs in a container of the cluster's. Kubernetes starts it there in client mode."""
    return conf.get("spark.submit.deployMode") == "cluster" or conf.get("spark.kubernetes.submitInDriver") == "true"


def make_engine(conf: Mapping[str, str], role: str, flags: Sequence[str]) -> Engine:
    """Return the engine for the "driver" or an "executor", held to Spark's allowance unless flags set a limit."""
    flags = [f"--threads={conf.get('spark.task.cpus', '1')}", *flags]
    has_own_machine = role == "driver" and not in_cluster_mode(conf)
    if has_own_machine or any(flag.startswith("--max-memory=") for flag in flags):
        return Engine(flags)
    return Engine([*flags, f"--max-memory={memory_allowance(conf, role)}"], f"spark.{role}.memoryOverhead")


def locate(spark: SparkContext, name: str) -> tuple[Any, Any]:
    """Return a name's Hadoop file system, and its path there."""
    context: Any = spark  # PySpark has no public way to list or copy files
    path = context._jvm.org.apache.hadoop.fs.Path(name)
    return path.getFileSystem(context._jsc.hadoopConfiguration()), path


def list_shards(spark: SparkContext, patterns: Iterable[str]) -> list[str]:
    """Expand files, folders and globs to full names, through Hadoop's file systems."""
    shards: list[str] = []
    for pattern in patterns:
        store, glob = locate(spark, pattern)
        found = [shard for match in store.globStatus(glob) or () for shard in files_under(store, match)]
        if not found:
            raise JobError(f"no shard matches {pattern}")
        shards += found
    if repeated := [shard for shard, count in Counter(shards).items() if count > 1]:
        raise JobError(f"{repeated[0].removeprefix(LOCAL)} is named twice, so its rows would count twice")
    return sorted(shards)


def files_under(store: Any, status: Any) -> Iterator[str]:
    """Return a file, or the files in a folder and in its partitions."""
    path = status.getPath()
    if is_hidden(path.getName()):
        return
    if not status.isDirectory():
        yield path.toString()
        return
    for entry in store.listStatus(path):
        name = entry.getPath().getName()
        if entry.isDirectory() and "=" not in name and not is_hidden(name):
            raise JobError(
                f"{path.toString().removeprefix(LOCAL)} holds the folder {name}, which is not a partition; "
                "name the shards with a glob"
            )
        yield from files_under(store, entry)


def is_hidden(name: str) -> bool:
    """Report whether Spark would skip a name, as it does _SUCCESS and checksums, but not the partition _c0=1."""
    return name.startswith(".") or (name.startswith("_") and "=" not in name) or name.endswith("._COPYING_")


def sum_shards(spark: SparkContext, engine: Engine, flags: Sequence[str], shards: Sequence[str]) -> RDD[Piece]:
    """Make one task for each shard. None holds its shard in memory."""
    local = [shard for shard in shards if shard.startswith(LOCAL)]
    parts = [spark.parallelize(local, len(local)).flatMap(partial(engine.sum_in_place, flags))] if local else []
    for shard in shards:
        if not shard.startswith(LOCAL):
            lines = spark.textFile(re.sub(r"[\\*?\[\]{}]", r"\\\g<0>", shard), minPartitions=1)  # a name, not a glob
            parts.append(lines.coalesce(1).mapPartitions(partial(engine.sum_lines, flags, shard)))
    return spark.union(parts)


def merge_tree(engine: Engine, pieces: RDD[Piece]) -> RDD[Piece]:
    """Merge the sums of neighbouring partitions, until there is one."""

    def address(partition: int, own: Iterable[Piece]) -> Iterator[tuple[int, Piece]]:
        return ((partition // MERGE_FAN_IN, piece) for piece in own)

    while (count := pieces.getNumPartitions()) > 1:
        addressed = pieces.mapPartitionsWithIndex(address)
        pieces = addressed.partitionBy(math.ceil(count / MERGE_FAN_IN), int).values().mapPartitions(engine.merge)
    return pieces


def fetch(pieces: RDD[Piece]) -> Iterator[Piece]:
    """Bring pieces to the driver a few at a time, since a JVM holds several copies of a task's result."""
    results = math.ceil(pieces.persist(StorageLevel.DISK_ONLY).count() / PIECES_PER_RESULT)
    if results > 1:
        pieces = pieces.keyBy(lambda piece: piece[1] // PIECE_BYTES).partitionBy(results, int).values()
    return pieces.toLocalIterator()


def is_remote(output: str) -> bool:
    return re.match(r"[A-Za-z][\w+.-]+:/", output) is not None and not output.startswith(LOCAL)


def check_local_output(conf: Mapping[str, str], output: Path, inputs: Iterable[str]) -> None:
    if in_cluster_mode(conf) and not output.is_absolute():
        raise JobError(
            f"in cluster deploy mode, {output} would vanish with the driver's container; "
            "give -o a URI such as hdfs:///models/model.npz, or a full path on a shared disk"
        )
    if output.is_dir() or not os.access(output.parent, os.W_OK):
        raise JobError(f"cannot write {output}; give -o a file in a writable folder on the driver")
    if output.exists() and any(os.path.exists(name) and output.samefile(name) for name in inputs):
        raise JobError(f"{output} is one of the shards, or the binary; give -o another file")


def check_remote_output(spark: SparkContext, output: str, shards: Sequence[str]) -> None:
    store, path = locate(spark, output)
    if store.makeQualified(path).toString() in shards:
        raise JobError(f"{output} is one of the shards; give -o another file")
    if store.isDirectory(path):
        raise JobError(f"{output} is a folder; give -o a file")


def publish(spark: SparkContext, model: Path, output: str) -> None:
    """Copy the model to a Hadoop file system, where no reader sees a part of it."""
    store, path = locate(spark, output)
    _, source = locate(spark, LOCAL + str(model))
    _, hidden = locate(spark, f"{output.rpartition('/')[0]}/.{uuid.uuid4().hex}.tmp")
    try:
        store.copyFromLocalFile(source, hidden)
    except Py4JJavaError:
        store.delete(hidden, False)
        raise
    # HDFS does not rename a file over another.
    if not store.rename(hidden, path) and not (store.delete(path, False) and store.rename(hidden, path)):
        raise JobError(f"cannot replace {output}; the model is in {hidden.toString()}")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("shards", nargs="+", metavar="SHARD", help="a file, folder or glob that Spark can read")
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="the model: on the driver, or a URI")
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

    with scratch_folder() as folder, SparkContext(appName="mnistridge") as spark:
        conf = dict(spark.getConf().getAll())
        # Spark would log a stack trace for each attempt at a bad shard.
        spark.setLogLevel(conf.get("spark.log.level", "FATAL"))
        shards = list_shards(spark, arguments.shards)
        if is_remote(arguments.output):
            model = folder / "model.npz"
            check_remote_output(spark, arguments.output, shards)
        else:
            model = Path(arguments.output.removeprefix(LOCAL))
            check_local_output(conf, model, [arguments.binary, *(shard.removeprefix(LOCAL) for shard in shards)])
        # Spark ships a link under its target's name, so it is given a copy.
        spark.addFile(str(shutil.copy(arguments.binary, folder / BINARY_NAME)))

        on_executors = make_engine(conf, "executor", arguments.engine)
        total = merge_tree(on_executors, sum_shards(spark, on_executors, arguments.reading, shards))
        on_driver = make_engine(conf, "driver", arguments.engine)
        try:
            report = on_driver.solve(fetch(total), [*arguments.solving, f"--output={model}"])
        finally:
            if is_remote(arguments.output) and model.exists():  # a fault in the test rows does not lose it
                publish(spark, model, arguments.output)

    columns = sorted({name.partition("=")[0] for shard in shards for name in partition_folders(shard)})
    if columns:
        print(f"mnistridge: the partition columns ({', '.join(columns)}) are not features", file=sys.stderr)
    return report


def trace_of(error: Py4JJavaError) -> str:
    """Return the messages of a Java exception and of its causes."""
    messages = []
    exception = error.java_exception
    while exception is not None:
        messages.append(str(exception.toString()))
        exception = exception.getCause()
    return "\nCaused by: ".join(messages)


def explain(trace: str) -> str:
    """Return the cause of a failure, from Spark's trace of it."""
    ours = re.search(rf"^[\w.]*{JobError.__name__}: (.*)", trace, re.MULTILINE)
    if ours:
        return ours[1]
    # A Python traceback ends with its exception, after the indented frames.
    if raised := re.findall(r"Traceback \(most recent call last\):\n(?: .*\n)+(.+)", trace):
        return f"a task failed: {raised[-1]}"
    failure = re.search(r"Job aborted due to stage failure: .*", trace)
    causes = re.findall(r"^Caused by: (.*)", trace, re.MULTILINE)
    summary = failure[0] if failure else trace.splitlines()[0]
    return summary if not causes or causes[-1] in summary else f"{summary}: {causes[-1]}"


def main() -> None:
    try:
        print(train(parse_arguments()), end="")
    except (JobError, OSError) as error:
        sys.exit(visible(f"mnistridge: {error}"))
    except Py4JJavaError as error:
        sys.exit(visible(f"mnistridge: {explain(trace_of(error))}"))


if __name__ == "__main__":
    main()
