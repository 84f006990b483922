"""A real Dask cluster on the loopback address."""

import os
import signal
from pathlib import Path

import pytest
from distributed import LocalCluster
from sklearn.linear_model import LogisticRegression

import accord
from benchmarks.models import create_pipeline
from tests.helpers import make_splits, strip_timings


class WorkerKillingModel(LogisticRegression):
    """Kills the first worker that fits it."""

    def fit(self, inputs, y_true):
        marker_path = os.environ.get("KILL_ONCE")
        if marker_path and not Path(marker_path).exists():
            Path(marker_path).touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(inputs, y_true)


@pytest.fixture(scope="module")
def marker_path(tmp_path_factory):
    return tmp_path_factory.mktemp("cluster") / "killed"


@pytest.fixture(scope="module")
def cluster(marker_path):
    settings = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "worker_dashboard_address": "127.0.0.1:0",
        "env": {"KILL_ONCE": str(marker_path)},
    }
    with LocalCluster(n_workers=2, threads_per_worker=1, **settings) as local_cluster:
        yield local_cluster


@pytest.mark.parametrize(
    ("command", "options"),
    [
        ("audit", {}),
        pytest.param(
            "subgroups",
            {"by": "job", "generator": "trees,tvae", "epochs": 2},
            marks=pytest.mark.sdv,
        ),
    ],
)
def test_the_report_is_the_same_on_a_cluster(cluster, command, options):
    run_command, splits = getattr(accord, command), make_splits()
    initial_task_count = cluster.scheduler.n_tasks
    remote = run_command(*splits, "y", scheduler=cluster.scheduler_address, **options)
    assert strip_timings(remote) == strip_timings(run_command(*splits, "y", **options))
    assert (
        55 <= cluster.scheduler.n_tasks - initial_task_count <= 60
    )  # fifty fits, and each table once


def test_the_report_is_the_same_when_a_worker_is_killed(cluster, marker_path):
    options = {"target": "y", "model": create_pipeline(WorkerKillingModel()), "resamples": 3}
    remote = accord.audit(*make_splits(), scheduler=cluster.scheduler_address, **options)
    assert marker_path.exists()
    assert strip_timings(remote) == strip_timings(accord.audit(*make_splits(), **options))
