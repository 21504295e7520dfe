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
import train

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
def submitted(folder, *arguments, binary=BINARY, store=None, cores=1, conf=None):
    """Start a job on two executors. It sees store as viewfs://store/data, which only Hadoop can read."""
    home, scratch, events, temporary = (folder / name for name in ("spark", "scratch", "events", "tmp"))
    for made in (home, scratch, events, temporary):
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
    } | (conf or {})
    command = [home / "bin/spark-submit", "--master", f"local-cluster[2,{cores},2048]"]
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += [DRIVER, "--binary", binary, "-o", "model.npz", *arguments]
    environment = ENVIRONMENT | {"SPARK_HOME": str(home), "SPARK_LOCAL_DIRS": str(scratch), "TMPDIR": str(temporary)}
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


def assert_no_temporary_files(folder):
    """Spark has cleared its own folders by now, so this finds only files that were put elsewhere."""
    assert not list(folder.glob("scratch/**/mnistridge-*")) + list(folder.glob("tmp/**/mnistridge-*"))


def assert_same_bits(folder, reference):
    with np.load(folder / "model.npz") as got, np.load(reference / "model.npz") as want:
        assert want["weights"].shape == (784, 10)
        for name in ("weights", "intercept", "classes"):
            assert got[name].tobytes() == want[name].tobytes(), name


def test_two_executors_match_one_machine(tmp_path, mnist):
    # While Spark still has its folders, each call records the files in them, and its arguments.
    wrapper, calls = tmp_path / "wrapper", tmp_path / "calls"
    calls.mkdir()
    wrapper.write_text(f"""#!/bin/sh
        call=$(mktemp "{calls}/$1.XXXXXX")
        echo "$@" >"$call"
        if [ "$1" = train ]; then find "{tmp_path}/scratch" -path '*/mnistridge-*' -type f >>"$call"; fi
        exec "{BINARY}" "$@"
    """)
    (tmp_path / "link").symlink_to(wrapper)
    shards = [mnist / "shards/[0-3].csv", "viewfs://store/data/[4-7].csv"]
    with submitted(tmp_path, *shards, "--scale", "255", store=mnist / "shards", binary="link") as job:
        assert "60,000 rows" in finish(job)
    attempts = shard_attempts(tmp_path)
    assert len(attempts) == SHARDS
    assert len({attempt["Executor ID"] for attempt in attempts}) == 2
    assert_same_bits(tmp_path, mnist)

    sums = [call.read_text().split() for call in calls.glob("sums.*")]
    assert len(sums) == SHARDS + 1
    assert all(f"--max-memory={384 << 20}" in arguments for arguments in sums)
    (solve,) = calls.glob("train.*")
    _, *files_at_the_solve = solve.read_text().splitlines()
    assert sorted(Path(file).name for file in files_at_the_solve) == ["0.npz", "mnistridge"]  # the driver's own
    assert_no_temporary_files(tmp_path)


def test_executor_killed_in_the_middle_of_a_task(tmp_path, mnist):
    # The first attempt at shard 5 does its sums, then stalls before it hands them over.
    # The wrapper is not executable: shipping must see to that.
    wrapper, stalled = tmp_path / "wrapper", tmp_path / "stalled"
    wrapper.write_text(f"""#!/bin/sh
        "{BINARY}" "$@" || exit
        if [ "$2" = "{mnist}/shards/5.csv" ] && [ ! -e "{stalled}" ]; then
            for last; do :; done
            echo "${{last#--output=}}" >"{tmp_path}/output"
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
        (unfinished,) = (tmp_path / "output").read_text().split()
        assert os.path.exists(unfinished)
        executor.kill()
        wait_until(lambda: has_ended(child))
        finish(job)

    lost, *_, last = [attempt for attempt in shard_attempts(tmp_path) if attempt["Partition ID"] == 5]
    assert (lost["Reason"], lost["Executor ID"]) == ("ExecutorLostFailure", executor_id)
    assert last["Reason"] == "Success"
    assert_same_bits(tmp_path, mnist)
    assert not os.path.exists(unfinished)
    assert_no_temporary_files(tmp_path)


def test_flags_reach_their_commands(tmp_path):
    # A total beside its parts can be solved only from double-double sums. The zeros make those too large for one fetch.
    shards = [tmp_path / f"{index}.csv" for index in range(3)]
    for seed, shard in enumerate(shards):
        net, tax, target = np.random.default_rng(seed).uniform(1e4, 1e6, size=(3, 100)).round(2)
        np.savetxt(
            shard, np.column_stack([net, target, tax, net + tax, np.zeros((100, 1500))]), delimiter=",", fmt="%.2f"
        )
    flags = ["--regress", "--label", "2", "--scale", "standard", "--lambda", "1e-12", "--json"]
    mnistridge("train", *shards, *flags, "-o", tmp_path / "want.npz")
    with submitted(tmp_path, *shards, *flags, cores=2) as job:
        (report,) = [json.loads(line) for line in finish(job).splitlines() if line.startswith("{")]
    assert (report["threads"], report["precision"]) == (2, "double-double")
    with np.load(tmp_path / "model.npz") as got, np.load(tmp_path / "want.npz") as want:
        np.testing.assert_allclose(got["weights"], want["weights"], rtol=1e-6)


def test_sparks_own_output(tmp_path):
    """A table as partitionBy("_day", "species") writes it, half of it remote, with empty parts and a tree of merges."""
    random = np.random.default_rng(0)
    whole = ["a,b,species"]
    for day, store in enumerate(("local", "remote")):
        for species, folder in (("cat", "cat"), ("sea lion: 1", "sea lion%3A 1")):
            partition = tmp_path / store / f"table/_day={day}/species={folder}"
            partition.mkdir(parents=True)
            rows = [f"{a},{b}" for a, b in random.integers(0, 50 * len(species) // 3, size=(30, 2))]
            whole += [f"{row},{species}" for row in rows]
            (partition / "part-0.csv").write_text("a,b\n")
            (partition / "part-1.csv").write_text("\n".join(["a,b", *rows]))
            (partition / "part-2.csv").touch()
            (partition / ".part-1.csv.crc.old").write_text("not a shard")
        (tmp_path / store / "table/_SUCCESS").touch()
    (tmp_path / "whole.csv").write_text("\n".join(whole))
    mnistridge("train", tmp_path / "whole.csv", "-o", tmp_path / "want.npz")

    (tmp_path / "remote/model.npz").write_text("an older model")
    shards = ["local/table", "viewfs://store/data/table"]
    flags = ["--label", "species", "--test", "whole.csv", "-o", "viewfs://store/data/model.npz"]
    with submitted(tmp_path, *shards, *flags, store=tmp_path / "remote") as job:
        output = finish(job)
    assert "120 rows" in output
    assert "(_day, species) are not features" in output
    assert not list(tmp_path.glob("remote/.*.tmp"))
    with np.load(tmp_path / "remote/model.npz") as got, np.load(tmp_path / "want.npz") as want:
        for name in ("weights", "intercept", "classes", "columns"):
            assert got[name].tobytes() == want[name].tobytes(), name


FEW_BYTES = {"spark.executor.memoryOverhead": "1m"}
WIDE = (",".join(["0.5"] * 400) + ",x\n").encode() * 2


@pytest.mark.parametrize(
    ("second_shard", "shards", "conf", "message"),
    [
        (
            b"a,label\n1,x\noops,y\n",
            ["viewfs://store/data/*.csv"],
            {},
            "viewfs://store/data/b[1].csv, line 3, column 1",
        ),
        (b"a,label\n1,\xe9\n", ["viewfs://store/data/*.csv"], {}, "b[1].csv, line 2: this is not UTF-8"),
        (b"a,b,label\n1,2,x\n", ["*.csv"], {}, "/b[1].csv"),
        (WIDE, ["*.csv"], FEW_BYTES, "the limit is 1.0 MiB; ask for less, or raise spark.executor.memoryOverhead"),
        (b"", ["a.csv", "*.tsv"], {}, "no shard matches *.tsv"),
        (b"", ["a.csv", "*.csv"], {}, "/a.csv is named twice"),
    ],
    ids=["bad cell", "bad encoding", "other columns", "too little memory", "no match", "named twice"],
)
def test_failure_is_one_plain_message(tmp_path, second_shard, shards, conf, message):
    (tmp_path / "a.csv").write_text("a,label\n1,x\n2,y\n")
    (tmp_path / "b[1].csv").write_bytes(second_shard)
    with submitted(tmp_path, *shards, conf=conf) as job:
        output = finish(job, status=1)
    (error,) = [line for line in output.splitlines() if line.startswith("mnistridge: ")]
    assert message in error
    assert "scratch" not in error
    assert "Traceback" not in output
    assert "\tat " not in output
    assert not (tmp_path / "model.npz").exists()


# The rest start no job.


@pytest.fixture
def ship(monkeypatch, tmp_path):
    """Return a function that makes a file the binary that tasks run."""
    monkeypatch.setenv("SPARK_LOCAL_DIRS", str(tmp_path))
    return lambda binary: monkeypatch.setattr(train.SparkFiles, "get", lambda _: str(binary))


def fit_without_spark(folder, *texts, flags=()):
    engine, pieces = train.Engine([]), []
    for index, text in enumerate(texts):
        (folder / f"{index}.csv").write_text(text)
        pieces += engine.sum_in_place(flags, f"file:{folder}/{index}.csv")
    return engine.solve(engine.merge(reversed(pieces)), [])


def test_shards_are_judged_together(tmp_path, ship):
    ship(BINARY)
    shard = "a,kind\n" + "".join(f"{row},k{row % 86}\n" for row in range(100))
    assert "86 classes" in fit_without_spark(tmp_path, shard, "a,kind\n", shard, "")
    weighted = ["a,w,kind\n1,1,x\n2,1,y\n", "a,w,kind\n3,0,x\n"]
    assert "2 classes" in fit_without_spark(tmp_path, *weighted, flags=["--weight=w"])
    for texts, message in {
        (shard,): "100 labels have 86 distinct values",
        (shard, shard, "Access denied\n"): r'2.csv, line 1: the training data\'s column "a" is missing',
        ("a,kind\n", ""): "0.csv is empty",
        ("", ""): "no shard has any rows",
    }.items():
        with pytest.raises(train.JobError, match=message):
            fit_without_spark(tmp_path, *texts)
    assert not list(tmp_path.glob("mnistridge-*"))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ("\x7fELF for another machine", r"cannot run --binary \(Exec format error\)"),
        ("#!/bin/sh\necho 'mnistridge: a note' >&2; kill -9 $$", "sums was killed by signal 9 on .*/0.csv$"),
        ("#!/bin/sh\necho 'mnistridge: a note\nlibm.so: not found' >&2; exit 127", "127 on .*: libm.so: not found$"),
    ],
)
def test_a_broken_binary_is_explained(tmp_path, ship, program, message):
    binary = tmp_path / "binary"
    binary.write_text(program)
    binary.chmod(0o755)
    ship(binary)
    with pytest.raises(train.JobError, match=message):
        fit_without_spark(tmp_path, "1,a\n")


def test_a_tasks_own_exception_is_shown():
    aborted = "Job aborted due to stage failure: Task 0 in stage 0.0 failed 4 times, most recent failure: "
    python = 'Traceback (most recent call last):\n  File "train.py", line 1, in cut\n    x\nOSError: No space left\n'
    assert (
        train.explain(f"{aborted}PythonException: {python}\n\tat Task.run") == "a task failed: OSError: No space left"
    )
    java = (
        f"SparkException: Exception thrown in awaitResult:\nCaused by: {aborted}Lost\nCaused by: IOException: bad gzip"
    )
    assert train.explain(java) == f"{aborted}Lost: IOException: bad gzip"


@pytest.mark.parametrize(
    ("conf", "mebibytes"),
    [
        ({}, 384),
        ({"spark.executor.memory": "20G"}, 2048),
        ({"spark.executor.memory": "5g", "spark.kubernetes.memoryOverheadFactor": "0.4"}, 2048),
        ({"spark.executor.memoryOverhead": "1000", "spark.executor.cores": "8", "spark.task.cpus": "2"}, 250),
    ],
)
def test_a_task_gets_its_share_of_sparks_allowance(conf, mebibytes):
    assert f"--max-memory={mebibytes << 20}" in train.make_engine(conf, "executor", []).flags
    assert train.make_engine(conf, "executor", ["--max-memory=1GB"]).flags[1:] == ["--max-memory=1GB"]
    assert train.make_engine(conf, "driver", []).flags[1:] == []


@pytest.mark.parametrize("conf", [{"spark.submit.deployMode": "cluster"}, {"spark.kubernetes.submitInDriver": "true"}])
def test_cluster_deploy_mode(tmp_path, conf):
    assert f"--max-memory={384 << 20}" in train.make_engine(conf, "driver", []).flags
    train.check_local_output(conf, tmp_path / "model.npz", [])
    with pytest.raises(train.JobError, match="would vanish"):
        train.check_local_output(conf, Path("model.npz"), [])


def test_the_model_never_replaces_a_shard(tmp_path):
    (tmp_path / "a.csv").touch()
    (tmp_path / "link").symlink_to("a.csv")
    with pytest.raises(train.JobError, match="one of the shards"):
        train.check_local_output({}, tmp_path / "link", [str(tmp_path / "a.csv")])


def test_terminal_escapes_in_an_error_are_shown(monkeypatch):
    def fail(_):
        raise train.JobError("a\x1b[2J\x9b.csv is empty")

    monkeypatch.setattr(train, "parse_arguments", lambda: None)
    monkeypatch.setattr(train, "train", fail)
    with pytest.raises(SystemExit) as stopped:
        train.main()
    assert stopped.value.code == r"mnistridge: a\x1b[2J\x9b.csv is empty"


def test_levels_and_gaps_may_be_in_one_shard_only(tmp_path):
    header = "id,size,colour,kind\n"
    shards = [
        "".join(f"{i},{i % 7}.5,{'red' if i % 3 else 'blue'},{'Spam' if i % 7 > 3 else 'ham'}\n" for i in range(60)),
        "60,-9,green,SPAM\n61,2.5,RED,ham\n62,1,,\n",
    ]
    (tmp_path / "shards").mkdir()
    for index, rows in enumerate(shards):
        (tmp_path / f"shards/{index}.csv").write_text(header + rows)
    (tmp_path / "all.csv").write_text(header + "".join(shards))
    flags = ["--missing=-9", "--scale=standard", "--lambda=1"]
    mnistridge("train", tmp_path / "all.csv", *flags, "-o", tmp_path / "want.npz")
    with submitted(tmp_path, "shards", *flags) as job:
        report = finish(job)
    got, want = np.load(tmp_path / "model.npz"), np.load(tmp_path / "want.npz")
    assert list(got["classes"]) == ["Spam", "ham"]
    assert list(got["levels_1"]) == ["blue", "green", "red"]
    np.testing.assert_allclose(got["weights"], want["weights"], rtol=1e-9)
    assert "left out     id" in report
    assert "1 row with no label" in report
