"""Prints, as one line of JSON, the surroundings that this rank was given."""

import json
import os
import resource
import sys

LIMITS = {"stack": resource.RLIMIT_STACK, "core": resource.RLIMIT_CORE,
          "files": resource.RLIMIT_NOFILE, "locked": resource.RLIMIT_MEMLOCK}

print(json.dumps({
    "rank": int(os.environ["BUGLE_RANK"]),
    "host": os.uname().nodename,
    "arguments": sys.argv[1:],
    "env": dict(os.environ),
    "cwd": os.getcwd(),
    "cpus": sorted(os.sched_getaffinity(0)),
    "umask": os.umask(0),
    "limits": {name: resource.getrlimit(limit)[0] for name, limit in LIMITS.items()},
    # The listing's own descriptor is closed again by the time that it is looked at.
    "descriptors": sorted(int(name) for name in os.listdir("/proc/self/fd")
                          if os.path.lexists(f"/proc/self/fd/{name}")),
}))
