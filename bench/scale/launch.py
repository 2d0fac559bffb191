"""Run a command, and write its seconds and peak megabytes to a file.

A child's peak starts at its parent's, so this small process stands between it and the benchmark.
"""

import os
import sys
import time

if __name__ == "__main__":
    began = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.argv[2], sys.argv[2:], os.environ), 0)
    with open(sys.argv[1], "w") as file:
        print(
            time.perf_counter() - began,
            usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
            file=file,
        )
    sys.exit(os.waitstatus_to_exitcode(status))
