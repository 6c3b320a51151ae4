"""Start one contender, then for each duration read answer with its CPU µs per unit of work."""

import json
import pkgutil
import sys
import time

if __name__ == "__main__":
    answers, sys.stdout = sys.stdout, sys.stderr  # libraries print too
    advance = pkgutil.resolve_name(f"speed.contenders.{sys.argv[1]}")(**json.loads(sys.argv[2]))
    print("ready", file=answers, flush=True)
    for seconds in sys.stdin:
        work, start = 0, time.process_time()
        while (elapsed := time.process_time() - start) < float(seconds):
            work += advance()
        print(1e6 * elapsed / work, file=answers, flush=True)
