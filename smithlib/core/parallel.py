"""Running tasks on every core, with their results in order and in bounded memory.

Workers are forked: threads would queue for the interpreter lock, and `multiprocessing` takes longer to
load than most searches take to run.
"""

from __future__ import annotations

import marshal
import os
import sys

from .errors import SmithError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from io import BufferedReader
    from typing import NoReturn, TypeVar

    Task = TypeVar("Task")
    Result = TypeVar("Result")

_RESULT, _DONE, _FAILED = range(3)
_MAX_WORKERS = 16
_CORE_FIELD = 36  # "processor" in proc_pid_stat(5), counted from after the name


def cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def widen_pipe(fd: int) -> None:
    """Let the writer run further ahead, where that can be had."""
    if sys.platform == "linux":
        import fcntl

        try:
            fcntl.fcntl(fd, fcntl.F_SETPIPE_SZ, 1 << 20)
        except OSError:
            pass  # no pipe, or the user's pipes are at their limit


def batches(items: Sequence[Task], size: int) -> list[Sequence[Task]]:
    """Of at most `size` items, and of equal size and number for each core."""
    count = -(-len(items) // size)
    count = min(-(-count // cores()) * cores(), len(items)) if count > 1 else count
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]


def in_order(
    work: Callable[[Task], Iterable[Result]], tasks: Sequence[Task], workers: int | None = None
) -> Iterator[Result]:
    """All that `work` yields for each task in turn. Results must be plain data that `marshal` takes."""
    workers = min(workers or min(cores(), _MAX_WORKERS), len(tasks))
    threading = sys.modules.get("threading")
    if threading and threading.active_count() > 1:
        workers = 1  # a forked child could inherit a lock that another thread holds
    children: dict[int, tuple[int, BufferedReader]] = {}
    try:
        for worker in range(1, workers):
            try:
                children[worker] = _start(work, tasks[worker::workers], [pipe for _, pipe in children.values()])
            except OSError:
                break  # out of processes: this one does their share
        for index, task in enumerate(tasks):
            child = children.get(index % workers)
            yield from _receive(child[1]) if child else work(task)
    finally:
        for pid, pipe in children.values():
            pipe.close()
            try:
                os.kill(pid, 9)
                os.waitpid(pid, 0)
            except (ProcessLookupError, ChildProcessError):
                pass  # the host program reaps children itself


def _start(
    work: Callable[[Task], Iterable[Result]], tasks: Sequence[Task], inherited: list[BufferedReader]
) -> tuple[int, BufferedReader]:
    reading, writing = os.pipe()
    try:
        widen_pipe(writing)
        if not (pid := _fork_apart()):
            _serve(work, tasks, writing, [reading, *[pipe.fileno() for pipe in inherited]])
    except OSError:
        os.close(reading)
        raise
    finally:
        os.close(writing)
    return pid, open(reading, "rb")


def _fork_apart() -> int:
    """A kernel may start the child on its parent's core, and leave one of them waiting for milliseconds."""
    try:
        with open("/proc/self/stat", "rb", buffering=0) as status:
            core = int(status.read(4096).rpartition(b")")[2].split()[_CORE_FIELD])
    except OSError:
        return os.fork()
    allowed = os.sched_getaffinity(0)
    pid = os.fork()
    try:  # in both processes, since either may run first
        os.sched_setaffinity(pid, allowed - {core})
        os.sched_setaffinity(pid, allowed)
    except OSError:
        pass  # there is one core, or the child has ended
    return pid


def _serve(work: Callable[[Task], Iterable[Result]], tasks: Sequence[Task], fd: int, unused: list[int]) -> NoReturn:
    try:
        for other in unused:
            os.close(other)
        pipe = open(fd, "wb")  # noqa: SIM115

        def send(tag: int, value: object = None) -> None:
            data = marshal.dumps((tag, value), 2)  # type: ignore[arg-type]
            pipe.write(len(data).to_bytes(8))
            pipe.write(data)

        try:
            for task in tasks:
                for result in work(task):
                    send(_RESULT, result)
                send(_DONE)
                pipe.flush()
        except Exception as error:
            send(_FAILED, str(error) or type(error).__name__)
            pipe.flush()
    finally:
        os._exit(0)


def _receive(pipe: BufferedReader) -> Iterator[Result]:
    while True:
        size = int.from_bytes(pipe.read(8))
        if len(data := pipe.read(size)) < size or not size:
            raise SmithError("a worker process died")
        tag, value = marshal.loads(data)
        if tag == _DONE:
            return
        if tag == _FAILED:
            raise SmithError(value)
        yield value
