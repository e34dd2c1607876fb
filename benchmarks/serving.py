"""Answers per server CPU-second beside oTree's live pages, and latency with 2,000 people at once. Loopback only."""

import asyncio
import itertools
import json
import re
import resource
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil

import advisee
from benchmarks.measuring import ADVISEE, HERE, command, peer_python, show

_names = itertools.count()


@contextmanager
def served(folder):
    """The loan template with its 40 trials alone and no quota, as in the oTree app."""
    advisee.new("loan", folder)
    head = (folder / "study.toml").read_text().partition("[[steps]]")[0].replace("places = 200", "")
    (folder / "study.toml").write_text(head + '[[steps]]\ntype = "trials"\ncount = 40\n')
    with subprocess.Popen([*ADVISEE, "serve", folder, "--port", "0"], stdout=subprocess.PIPE, text=True) as server:
        try:
            port = next(int(found[1]) for line in server.stdout if (found := re.search(r"Researcher.*:(\d+)/", line)))
            yield port, psutil.Process(server.pid)
        finally:
            server.terminate()


async def take_part(port, latencies, until, think=0, delay=0):
    await asyncio.sleep(delay)
    reader, writer = await asyncio.open_connection("127.0.0.1", port)

    async def post(name, body):
        content = json.dumps(body).encode()
        writer.write(
            b"POST /api/%s HTTP/1.1\r\nhost: localhost\r\ncontent-length: %d\r\n\r\n%s" % (name, len(content), content)
        )
        head = await reader.readuntil(b"\r\n\r\n")
        assert head.startswith(b"HTTP/1.1 200"), head
        return json.loads(await reader.readexactly(int(re.search(rb"content-length: (\d+)", head)[1])))

    while time.monotonic() < until:
        reply = await post(b"start", {"PROLIFIC_PID": f"n{next(_names)}"})
        token = reply["token"]
        while not reply["view"].get("ended") and time.monotonic() < until:
            await asyncio.sleep(think)
            began = time.perf_counter()
            reply = await post(
                b"answer", {"token": token, "turn": reply["view"]["turn"], "values": {"answer": "repay"}, "seconds": 1}
            )
            assert reply["stored"]
            latencies.append(time.perf_counter() - began)
    writer.close()


async def load(port, server, clients, seconds, think):
    await take_part(port, [], time.monotonic() + 3)
    latencies, before, until = [], sum(server.cpu_times()[:2]), time.monotonic() + seconds
    ends = await asyncio.gather(
        *(take_part(port, latencies, until, think, think * at / clients) for at in range(clients)),
        return_exceptions=True,
    )
    peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]
    return {
        "clients": clients,
        "think s": think,
        "answers": len(latencies),
        "per CPU s": len(latencies) / (sum(server.cpu_times()[:2]) - before),
        "p99 ms": 1000 * float(np.quantile(latencies, 0.99)),
        "errors": sum(end is not None for end in ends),
        "MB": int(peak) / 1024,
    }


def main():
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    rows = []
    with tempfile.TemporaryDirectory(dir=HERE.parent, prefix=".venv-scratch") as folder:
        for clients, seconds, think in ((50, 10, 0), (2000, 35, 5)):
            with served(Path(folder) / str(clients)) as (port, server):
                rows.append(asyncio.run(load(port, server, clients, seconds, think)))
        peer = shutil.copytree(HERE / "baselines" / "otree", Path(folder) / "otree")
        theirs = json.loads(
            command([peer_python("otree==6.0.15", "aiohttp", "psutil"), peer / "drive.py", 16, 50]).output
        )["per_cpu_s"]
    rows[0] |= {"oTree per CPU s": theirs, "ratio": rows[0]["per CPU s"] / theirs}
    show(rows)
