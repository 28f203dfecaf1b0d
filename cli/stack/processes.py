"""Forking. A child shares the parent's imports, which are most of the start-up time, and little else."""

import contextlib
import gc
import math
import os
import signal
import sys
import traceback
from collections.abc import Callable, Collection
from pathlib import Path

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
BROKEN = 70  # The exit code of a child that raised.


def fork(work: Callable[[], object], keep: Collection[int]) -> int:
    """Run `work` in a process group of its own, out of reach of Ctrl-C, with only standard error and `keep` open.

    The caller must have no other thread and no database connection.
    """
    handled = (*STOP_SIGNALS, signal.SIGCHLD)
    signal.pthread_sigmask(signal.SIG_BLOCK, handled)
    try:
        if pid := os.fork():
            return pid
        code = BROKEN
        try:
            os.setpgid(0, 0)
            signal.set_wakeup_fd(-1)
            for number in handled:
                signal.signal(number, signal.SIG_DFL)
            signal.signal(signal.SIGTTOU, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, handled)
            _release_descriptors({2, *keep})
            gc.freeze()
            work()
            code = 0
        except Exception:
            traceback.print_exc()
            sys.stderr.flush()
        finally:
            os._exit(code)
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, handled)


def _release_descriptors(keep: Collection[int]) -> None:
    """Drop the parent's locks, pipes and sockets. Their numbers stay taken, since inherited objects still hold them."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in [int(path.name) for path in Path("/dev/fd").iterdir()]:
        if descriptor not in keep and descriptor != null:
            os.dup2(null, descriptor, inheritable=descriptor < 2)


def usable_cores() -> int:
    """The number of cores that this process may run on, within its container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # No such file, or a quota of "max".
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        return min(cores, math.ceil(quota / period))
    return cores
