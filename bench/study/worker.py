"""A worker process: executes the tasks that it is sent, until its standard input closes."""

import os
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from multiprocessing.connection import Connection

from bench import compiled
from bench.errors import InputError, ProtocolError
from bench.study.execute import Executor
from bench.study.pool import HELD_SIGNALS, STOPPED

GRACE_SECONDS = 2


def serve(connection: Connection) -> None:
    def report(kind: str, value: object = None) -> None:
        with suppress(OSError):  # the command is gone, and there may still be a run to save
            connection.send((kind, value))

    executor = Executor(connection.recv(), report)
    compiled.on_compile.append(lambda: report("compiling"))
    _stop_when_asked(executor)
    while not executor.stop.is_set():
        task = connection.recv()
        try:
            report(executor.execute(task))
        except Exception as error:
            report("failed", (_one_line(error), traceback.format_exc()))


def _one_line(error: Exception) -> str:
    cause = "" if isinstance(error, InputError | ProtocolError) else f"{type(error).__name__}: "
    return cause + str(error).strip().partition("\n")[0]


def _stop_when_asked(executor: Executor) -> None:
    def stop() -> None:
        executor.stop.set()
        # A compile or a hung environment never reaches a checkpoint, so do not wait for one.
        time.sleep(GRACE_SECONDS)
        with executor.saving:
            os._exit(STOPPED)

    def stop_with_the_command() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the command closes the pipe, or dies
        stop()

    threading.Thread(target=stop_with_the_command, daemon=True).start()
    for number in HELD_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: threading.Thread(target=stop, daemon=True).start())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, HELD_SIGNALS)


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):
        serve(Connection(int(sys.argv[1])))
    sys.exit(STOPPED)
