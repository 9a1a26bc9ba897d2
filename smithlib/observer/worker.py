"""The thread that does all of the observer's reading, and the one that tells it when the file has changed."""

import time
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import Any, NamedTuple, cast

from ..core.errors import SmithError, as_smith_error
from ..storage import Disk, Notifier
from .frame import Frame
from .viewer import Viewer

Command = Callable[[Viewer], object]

# Jobs that make a file. Quitting waits for them, and tells how they ended.
EXPORT, FORK = "the export", "the fork"

_QUIET = 0.03  # seconds without a command before the branch is traced ahead of need
_FRAME_GAP = 0.02  # between looks at a file that changes all the time
_PATIENCE = 0.1  # before a running command is named on the screen


class Cancelled(BaseException):
    pass


class CheckedDisk:
    """Calls `check` before each read, so that any long piece of work can be stopped, however deep it is."""

    def __init__(self, disk: Disk, check: Callable[[], None]) -> None:
        self._disk = disk
        self._check = check

    def read(self, fd: int, length: int, offset: int) -> bytes:
        self._check()
        return self._disk.read(fd, length, offset)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._disk, name)


class _Job(NamedTuple):
    command: Command
    label: str = ""  # only a job with a label can be cancelled
    era: int = 0  # how many cancellations came before it
    is_asked_for: bool = False


class Worker:
    """Runs commands on the viewer, in order. `frame` is always whole, and may be read from any thread."""

    def __init__(self, viewer: Viewer) -> None:
        self._viewer = viewer
        self._jobs: SimpleQueue[_Job | None] = SimpleQueue()
        self._job: _Job | None = None
        self._started = 0.0
        self._era = 0
        self._stopping = False
        self._thread = Thread(target=self._run, daemon=True)
        self._on_frame: Callable[[], None] = lambda: None
        self.frame = viewer.frame()
        reader = viewer.reader
        self.path, self._is_local = reader.path, reader.disk.is_local
        reader.read_through(cast(Disk, CheckedDisk(reader.disk, self._check)))

    def start(self, on_frame: Callable[[], None], on_failure: Callable[[Exception], None]) -> None:
        self._on_frame, self._on_failure = on_frame, on_failure
        self._thread.start()
        Thread(target=self._watch, daemon=True).start()

    def submit(self, command: Command, label: str = "", *, is_asked_for: bool = True) -> None:
        """Queues a command. One that the user asked for clears the last notice."""
        self._jobs.put(_Job(command, label, self._era, is_asked_for))

    def cancel(self) -> None:
        """Stop the labelled jobs that have been submitted so far."""
        self._era += 1

    def stop(self) -> None:
        self._stopping = True
        self._jobs.put(None)
        if self._thread.is_alive():
            self._thread.join()

    def _check(self) -> None:
        if not (job := self._job) or not job.label:
            return
        if job.era != self._era:
            raise Cancelled
        if time.monotonic() - self._started > _PATIENCE:
            if self._stopping and job.label not in (EXPORT, FORK):
                raise Cancelled
            self._publish(self.frame._replace(busy=job.label, question=""))

    def _publish(self, frame: Frame) -> None:
        if frame != self.frame:
            self.frame = frame
            self._on_frame()

    def _run(self) -> None:
        try:
            while job := self._next_job():
                self._do(job)
                self._publish(self._viewer.frame())
        except Exception as error:
            self._on_failure(error)

    def _next_job(self) -> _Job | None:
        patience = _QUIET
        try:
            while (branch := self._viewer.viewport.branch).untraced and not self._viewer.following:
                try:
                    return self._jobs.get(timeout=patience)
                except Empty:
                    branch.trace()
                    patience = 0
        except (SmithError, OSError):
            pass  # reported if a command comes to need that stretch
        return self._jobs.get()

    def _do(self, job: _Job) -> None:
        viewer = self._viewer
        if job.is_asked_for:
            viewer.notice = ""
        self._job, self._started = job, time.monotonic()
        try:
            job.command(viewer)
        except Cancelled:
            viewer.notice = f"{job.label} was cancelled"
        except (SmithError, OSError) as error:
            viewer.notice = str(as_smith_error(error, job.label or viewer.reader.id))
        finally:
            self._job = None
        if self._stopping and job.label in (EXPORT, FORK) and viewer.notice not in viewer.receipts:
            viewer.receipts.append(viewer.notice)

    def _watch(self) -> None:
        notifier, touched, looked = Notifier(self._is_local), True, Event()

        def look(viewer: Viewer) -> None:
            try:
                viewer.catch_up(touched)
            finally:
                looked.set()

        while not self._stopping:
            notifier.watch(self.path)
            self.submit(look, is_asked_for=False)
            looked.wait()
            looked.clear()
            time.sleep(_FRAME_GAP)
            touched = notifier.wait()
        notifier.close()
