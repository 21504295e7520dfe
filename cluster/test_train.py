"""Run the driver under spark-submit. MNISTRIDGE_BINARY names a static build."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np
import psutil
import pyspark
import pytest

BINARY = os.path.abspath(os.environ["MNISTRIDGE_BINARY"])
DRIVER = Path(__file__).with_name("train.py")
SHARDS = 8
PATIENCE = 120  # seconds
ENVIRONMENT = os.environ | {
    "MNISTRIDGE_MIRRORS": "off",
    "PYSPARK_PYTHON": sys.executable,
    "SPARK_LOCAL_IP": "127.0.0.1",
}


def mnistridge(*arguments):
    subprocess.run([BINARY, *arguments], env=ENVIRONMENT, check=True)


@pytest.fixture(scope="module")
def mnist(tmp_path_factory):
    """A folder with MNIST's training rows in shards/, and their one-machine fit."""
    folder = tmp_path_factory.mktemp("mnist")
    mnistridge("data", "mnist", "-o", folder / "all.csv")
    mnistridge("train", "mnist", "-o", folder / "model.npz")
    header, *rows = (folder / "all.csv").read_text().splitlines(keepends=True)
    (folder / "all.csv").unlink()
    (folder / "shards").mkdir()
    (folder / "shards/_SUCCESS").touch()
    for index in range(SHARDS):
        (folder / f"shards/{index}.csv").write_text(header + "".join(rows[index::SHARDS]))
    return folder


@contextmanager
def submitted(folder, *arguments, binary=BINARY, store=None, cores=1):
    """Start a job on two executors. It sees store as viewfs://store/data, which only Hadoop can read."""
    home, scratch, events = folder / "spark", folder / "scratch", folder / "events"
    for made in (home, scratch, events):
        made.mkdir()
    # Executors write under SPARK_HOME, so each job gets its own.
    for part in ("bin", "jars", "python"):
        (home / part).symlink_to(Path(pyspark.__file__).with_name(part))
    settings = {
        "spark.cores.max": 2 * cores,
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.host": "127.0.0.1",
        "spark.eventLog.compress": "false",
        "spark.eventLog.dir": events.as_uri(),
        "spark.eventLog.enabled": "true",
        "spark.eventLog.rolling.enabled": "false",
        "spark.hadoop.fs.viewfs.mounttable.store.link./data": (store or folder).as_uri(),
        "spark.scheduler.minRegisteredResourcesRatio": "1",  # tasks wait for both executors
        "spark.task.cpus": cores,
        "spark.ui.enabled": "false",
    }
    command = [home / "bin/spark-submit", "--master", f"local-cluster[2,{cores},2048]"]
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += [DRIVER, "--binary", binary, "-o", "model.npz", *arguments]
    environment = ENVIRONMENT | {"SPARK_HOME": str(home), "SPARK_LOCAL_DIRS": str(scratch), "TMPDIR": str(scratch)}
    with psutil.Popen(
        command, cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as job:
        try:
            yield job
        finally:
            if job.poll() is None:
                for process in [*job.children(recursive=True), job]:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()


def finish(job, status=0):
    output, _ = job.communicate(timeout=PATIENCE)
    assert job.returncode == status, output
    return output


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def shard_attempts(folder):
    """Return how each attempt at a shard ended, from Spark's event log."""
    (log,) = (folder / "events").glob("[!.]*")
    events = map(json.loads, log.read_text().splitlines())
    return [
        event["Task Info"] | event["Task End Reason"]
        for event in events
        if event["Event"] == "SparkListenerTaskEnd" and event["Stage ID"] == 0
    ]


def assert_same_bits(folder, reference):
    with np.load(folder / "model.npz") as got, np.load(reference / "model.npz") as want:
        assert want["weights"].shape == (784, 10)
        for name in ("weights", "intercept", "classes"):
            assert got[name].tobytes() == want[name].tobytes(), name


def test_two_executors_match_one_machine(tmp_path, mnist):
    shards = [mnist / "shards/[0-3].csv", "viewfs://store/data/[4-7].csv"]
    with submitted(tmp_path, *shards, "--scale", "255", store=mnist / "shards") as job:
        assert "60,000 rows" in finish(job)
    attempts = shard_attempts(tmp_path)
    assert len(attempts) == SHARDS
    assert len({attempt["Executor ID"] for attempt in attempts}) == 2
    assert_same_bits(tmp_path, mnist)
    assert not list(tmp_path.glob("scratch/**/mnistridge-*"))


def test_executor_killed_in_the_middle_of_a_task(tmp_path, mnist):
    # The first attempt at shard 5 does its sums, then stalls before it hands them over.
    # The wrapper is not executable: shipping must see to that.
    wrapper, stalled = tmp_path / "wrapper", tmp_path / "stalled"
    wrapper.write_text(f"""#!/bin/sh
        "{BINARY}" "$@" || exit
        if [ "$2" = "{mnist}/shards/5.csv" ] && [ ! -e "{stalled}" ]; then
            echo $$ >"{stalled}.new" && mv "{stalled}.new" "{stalled}"
            exec sleep {3 * PATIENCE}
        fi
    """)
    with submitted(tmp_path, mnist / "shards", "--scale", "255", binary=wrapper) as job:
        wait_until(lambda: stalled.exists() or job.poll() is not None)
        assert stalled.exists(), finish(job)
        child = psutil.Process(int(stalled.read_text()))
        executor = next(parent for parent in child.parents() if parent.name() == "java")
        assert executor in job.children(recursive=True)
        command = executor.cmdline()
        executor_id = command[command.index("--executor-id") + 1]
        executor.kill()
        wait_until(lambda: has_ended(child))
        finish(job)

    lost, *_, last = [attempt for attempt in shard_attempts(tmp_path) if attempt["Partition ID"] == 5]
    assert (lost["Reason"], lost["Executor ID"]) == ("ExecutorLostFailure", executor_id)
    assert last["Reason"] == "Success"
    assert_same_bits(tmp_path, mnist)
    assert not list(tmp_path.glob("scratch/**/mnistridge-*"))


def test_flags_reach_their_commands(tmp_path):
    shards = [tmp_path / f"{index}.csv" for index in range(3)]
    for seed, shard in enumerate(shards):
        np.savetxt(shard, np.random.default_rng(seed).normal(size=(100, 4)), delimiter=",")
    flags = ["--regress", "--label", "2", "--scale", "standard", "--lambda", "50", "--json"]
    mnistridge("train", *shards, *flags, "-o", tmp_path / "want.npz")
    with submitted(tmp_path, *shards, *flags, "--precision", "double-double", cores=2) as job:
        (report,) = [json.loads(line) for line in finish(job).splitlines() if line.startswith("{")]
    assert (report["threads"], report["precision"]) == (2, "double-double")
    with np.load(tmp_path / "model.npz") as got, np.load(tmp_path / "want.npz") as want:
        np.testing.assert_allclose(got["weights"], want["weights"], rtol=1e-10)


@pytest.mark.parametrize(
    ("second_shard", "shards", "message"),
    [
        (b"a,label\n1,x\noops,y\n", ["viewfs://store/data/*.csv"], "viewfs://store/data/b[1].csv, line 3, column 1"),
        (b"a,label\n1,\xe9\n", ["viewfs://store/data/*.csv"], "b[1].csv, line 2: this is not UTF-8"),
        (b"a,b,label\n1,2,x\n", ["*.csv"], "/b[1].csv"),
        (b"", ["a.csv", "*.tsv"], "no shard matches *.tsv"),
        (b"", ["a.csv", "*.csv"], "/a.csv is named twice"),
    ],
    ids=["bad cell", "bad encoding", "other columns", "no match", "named twice"],
)
def test_failure_is_one_plain_message(tmp_path, second_shard, shards, message):
    (tmp_path / "a.csv").write_text("a,label\n1,x\n2,y\n")
    (tmp_path / "b[1].csv").write_bytes(second_shard)
    with submitted(tmp_path, *shards) as job:
        output = finish(job, status=1)
    (error,) = [line for line in output.splitlines() if line.startswith("mnistridge: ")]
    assert message in error
    assert "scratch" not in error
    assert "Traceback" not in output
    assert "\tat " not in output
    assert not (tmp_path / "model.npz").exists()
