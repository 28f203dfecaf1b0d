"""Lightpanda, which is not Chromium and lays nothing out: eight at once, a process for each page."""

import json
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lightpanda

PROGRAM = Path(lightpanda.__file__).with_name("lightpanda")


def read(url):
    command = [PROGRAM, "fetch", "--dump", "markdown", "--wait-selector", "article", url]
    env = os.environ | {"LIGHTPANDA_DISABLE_TELEMETRY": "true"}
    return b"Loaded" in subprocess.run(command, env=env, capture_output=True, check=False).stdout


site, count, _ = sys.argv[1:]
start = time.perf_counter()
with ThreadPoolExecutor(8) as pool:
    pages = sum(pool.map(read, (f"{site}/page/{number}" for number in range(int(count)))))
print(json.dumps({"pages": pages, "seconds": time.perf_counter() - start}))
