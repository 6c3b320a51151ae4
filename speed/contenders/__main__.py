"""Start one contender, then for each duration read answer with its µs per unit of work."""

import json
import pkgutil
import sys
import time

if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr  # libraries print too
    function, arguments, clock = sys.argv[1], json.loads(sys.argv[2]), getattr(time, sys.argv[3])
    advance = pkgutil.resolve_name(f"speed.contenders.{function}")(**arguments)
    print("ready", file=answers, flush=True)
    for seconds in sys.stdin:
        work, start = 0, clock()
        while (elapsed := clock() - start) < float(seconds):
            work += advance()
        print(1e6 * elapsed / work, file=answers, flush=True)
