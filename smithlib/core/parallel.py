"""Running tasks on every core, with their results in order and in bounded memory.

Workers are forked: threads would queue for the interpreter lock, and `multiprocessing` takes longer to
load than most searches take to run.
"""

from __future__ import annotations

import marshal
import os
import struct
import sys

from .errors import SmithError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator, Sequence
    from io import BufferedReader
    from typing import Any, BinaryIO, NoReturn, TypeVar

    Task = TypeVar("Task")
    Result = TypeVar("Result")
    Work = Callable[[Task], Iterable[Result | SmithError]]

_PLAIN, _PICKLED, _DONE, _FAILED = range(4)  # the kinds of message from a worker
_MESSAGE = struct.Struct("<BQ")  # kind and size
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
    """Split the items into even batches of at most `size`, the same number of them for each core."""
    count = -(-len(items) // size)
    count = min(-(-count // cores()) * cores(), len(items)) if count > 1 else count
    return [items[len(items) * at // count : len(items) * (at + 1) // count] for at in range(count)]


def in_order(
    work: Work[Task, Result],
    tasks: Sequence[Task],
    workers: int | None = None,
    on_error: Callable[[SmithError], None] | None = None,
) -> Iterator[Result]:
    """Yield all that `work` yields for each task in turn, which may be anything that can be pickled.

    An error that `work` raises is raised here. One that it yields goes to `on_error`, and the work goes on.
    """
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
            for result in _receive(child[1]) if child else work(task):
                if not isinstance(result, SmithError):
                    yield result
                elif on_error:
                    on_error(result)
                else:
                    raise result
    finally:
        for pid, pipe in children.values():
            pipe.close()
            try:
                os.kill(pid, 9)
                os.waitpid(pid, 0)
            except (ProcessLookupError, ChildProcessError):
                pass  # the host program reaps children itself


def _start(
    work: Work[Task, Result], tasks: Sequence[Task], inherited: list[BufferedReader]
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
    """Fork onto another core. Left to itself, the kernel may keep parent and child on one for milliseconds."""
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


def _serve(work: Work[Task, Result], tasks: Sequence[Task], fd: int, unused: list[int]) -> NoReturn:
    try:
        for other in unused:
            os.close(other)
        with open(fd, "wb") as pipe:
            try:
                for task in tasks:
                    for result in work(task):
                        _send(pipe, *_encode(result))
                    _send(pipe, _DONE, b"")
                    pipe.flush()
            except Exception as error:
                _send(pipe, _FAILED, _encode(error)[1])
    finally:
        os._exit(0)


def _encode(value: Any) -> tuple[int, bytes]:
    """Most results are plain data, for which the milliseconds that pickle takes to load are saved."""
    try:
        return _PLAIN, marshal.dumps(value, 2)
    except ValueError:
        from _pickle import dumps

        return _PICKLED, dumps(value)


def _send(pipe: BinaryIO, kind: int, data: bytes) -> None:
    pipe.write(_MESSAGE.pack(kind, len(data)))
    pipe.write(data)


def _receive(pipe: BinaryIO) -> Iterator[Any]:
    """Yield the results of one task."""
    while len(header := pipe.read(_MESSAGE.size)) == _MESSAGE.size:
        kind, size = _MESSAGE.unpack(header)
        if kind == _DONE:
            return
        if len(data := pipe.read(size)) < size:
            break
        if kind == _PLAIN:
            yield marshal.loads(data)
            continue
        from _pickle import loads

        if kind == _FAILED:
            raise loads(data)
        yield loads(data)
    raise SmithError("a worker process died")
