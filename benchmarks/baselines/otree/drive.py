"""Drive oTree's live pages on loopback with no think time. Usage: drive.py SECONDS CLIENTS. Prints one JSON line."""

import asyncio
import html
import json
import os
import random
import re
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path

import aiohttp
import psutil

SECONDS, CLIENTS, SESSION, TRIALS = float(sys.argv[1]), int(sys.argv[2]), 400, 40
latencies = []


async def play(http, base, codes):
    while codes:
        async with http.get(f"{base}/InitializeParticipant/{codes.pop()}") as page:
            path = html.unescape(re.search(r'id="otree-live" data-socket-url="([^"]+)"', await page.text())[1])
        async with http.ws_connect(base + path) as live:
            await live.send_json({})
            await live.receive_json()
            for n in range(TRIALS):
                began = time.perf_counter()
                await live.send_json({"n": n, "accept": random.random() < 0.5})
                assert (await live.receive_json())["live_method_payload"]["n"] == n + 1
                latencies.append(time.perf_counter() - began)


async def drive(base, server):
    def cpu():
        return sum(sum(one.cpu_times()[:2]) for one in (server, *server.children(recursive=True)))

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as http:
        for _ in range(200):
            try:
                await (await http.get(base + "/api/otree_version")).read()
                break
            except aiohttp.ClientError:
                await asyncio.sleep(0.1)
        made = await http.post(
            base + "/api/sessions", json={"session_config_name": "rely_live", "num_participants": SESSION}
        )
        session = await http.post(f"{base}/api/get_session/{(await made.json())['code']}", json={})
        codes = [one["code"] for one in (await session.json(content_type=None))["participants"]]
        players = [asyncio.create_task(play(http, base, codes)) for _ in range(CLIENTS)]
        while len(latencies) < CLIENTS and not any(one.done() for one in players):
            await asyncio.sleep(0.05)  # The first burst of arrivals is left out.
        latencies.clear()
        before = cpu()
        await asyncio.wait(players, timeout=SECONDS)
        print(json.dumps({"per_cpu_s": len(latencies) / (cpu() - before)}), flush=True)
        for one in players:
            one.cancel()


if __name__ == "__main__":
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    environment = {"PATH": f"{Path(sys.executable).parent}:/usr/bin:/bin", "OTREE_PRODUCTION": "1"}
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(
        ["otree", "prodserver", address], cwd=Path(__file__).parent, env=environment, start_new_session=True, **quiet
    )
    try:
        asyncio.run(drive(f"http://{address}", psutil.Process(process.pid)))
    finally:
        os.killpg(process.pid, signal.SIGKILL)
