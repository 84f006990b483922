"""Combines the progress of several fits, which may run in other processes, into one bar."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from accord.parallel import PROGRESS_CALLBACK, WORKER_POOL

POLL_INTERVAL_SECONDS = 0.5
STEPS_PER_TASK = 200  # fits in one byte


@dataclass(frozen=True)
class ProgressWriter:
    """A picklable `ProgressCallback` that stores its progress in byte `index` of a shared file."""

    path: Path
    index: int

    def __call__(self, label: str, completed_count: int, total_count: int) -> None:
        with self.path.open("r+b") as file:
            file.seek(self.index)
            file.write(bytes([STEPS_PER_TASK * completed_count // total_count]))


@contextmanager
def relay_progress(label: str, task_count: int) -> Iterator[list[ProgressWriter | None]]:
    """Yield a callback for each task, and report their sum to `PROGRESS_CALLBACK` as `label`.

    The callbacks are None if no progress is shown, or if the tasks run on a Dask cluster.
    """
    report_progress = PROGRESS_CALLBACK.get()
    if report_progress is None or WORKER_POOL.get().dask_client is not None or not task_count:
        yield [None] * task_count
        return
    with tempfile.TemporaryDirectory() as directory:
        path, is_finished = Path(directory, "progress"), threading.Event()
        path.write_bytes(bytes(task_count))

        def report_total() -> None:
            report_progress(label, sum(path.read_bytes()), STEPS_PER_TASK * task_count)

        def poll_progress() -> None:
            while not is_finished.wait(POLL_INTERVAL_SECONDS):
                report_total()

        thread = threading.Thread(target=poll_progress, daemon=True)
        thread.start()
        try:
            yield [ProgressWriter(path, index) for index in range(task_count)]
        finally:
            is_finished.set()
            thread.join()
        report_total()
