"""The command line. Each branch imports only what it needs, so that mistakes come back at once."""

import os
import signal
import sys

from bench.errors import InputError, ProtocolError
from bench.study import ONE_THREAD


def dispatch(argv: list[str]) -> int:
    match argv:
        case ["verify", *rest]:
            from bench.study import verify

            return verify.main(rest)
        case ["evaluate" | "record" | "trace", *_]:
            from bench import play

            return play.main(argv)
        case _:
            from bench.sweep import command

            return command.main(argv)


def main(argv: list[str]) -> int:
    try:
        return dispatch(argv)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # as under `| head`
        sys.stdout = None
        return 141
    except (InputError, ProtocolError, OSError) as error:
        print("error:", *str(error).splitlines(), file=sys.stderr)
        return 2


if __name__ == "__main__":
    os.environ.update(ONE_THREAD)
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    sys.exit(main(sys.argv[1:]))
