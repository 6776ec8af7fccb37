"""A worker: runs the calls that arrive on standard input, until that closes.

It closes when the window cancels or dies. The call in hand is then interrupted, so that it can
roll back and remove what it half wrote.
"""

import _thread
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from queue import SimpleQueue
from typing import BinaryIO

from app.lab.work.messages import LENGTH, Failed, Returned, Yielded, packed
from study.system import processes

_GRACE_S = 2.0


def main(niceness: int) -> None:
    processes.lower_priority(niceness)
    processes.lead_process_group()
    processes.write_utf8()
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Whatever a library prints or reads must stay out of the conversation.
    requests, replies = processes.take_standard_input(), os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    waiting: SimpleQueue[bytes | None] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, waiting), daemon=True).start()
    try:
        with suppress(KeyboardInterrupt, BrokenPipeError):
            while request := waiting.get():
                for reply in _replies(request):
                    replies.write(reply)
                    replies.flush()
    except Exception:
        traceback.print_exc()
    finally:
        processes.end_process_group()


def _listen(requests: BinaryIO, waiting: SimpleQueue[bytes | None]) -> None:
    while len(header := requests.read(LENGTH.size)) == LENGTH.size:
        waiting.put(requests.read(*LENGTH.unpack(header)))
    _thread.interrupt_main()
    waiting.put(None)
    time.sleep(_GRACE_S)
    processes.end_process_group()


def _replies(request: bytes) -> Iterator[bytes]:
    try:
        call: Callable[[], object] = pickle.loads(request)
        result = call()
        if isinstance(result, Generator):
            steps = result
            try:
                while True:
                    yield packed(Yielded(next(steps)))
            except StopIteration as stop:
                result = stop.value
            finally:
                steps.close()
        yield packed(Returned(result))
    except Exception as error:
        yield packed(Failed.of(error))


if __name__ == "__main__":
    main(int(sys.argv[1]))
