"""Start oTree on loopback, drive it, kill -9 it, count what survived.
usage: drive.py prodserver|devserver rely|rely_live SECONDS [CONCURRENT=50] [SESSION=400]"""

import asyncio, html, json, os, random, re, signal, socket, sqlite3, subprocess, sys, time
import aiohttp, psutil

mode, app, secs = sys.argv[1], sys.argv[2], float(sys.argv[3])
conc = int(sys.argv[4]) if len(sys.argv) > 4 else 50
size = int(sys.argv[5]) if len(sys.argv) > 5 else 400
os.chdir(os.path.dirname(os.path.abspath(__file__)))
for f in ("db.sqlite3", "db.sqlite3-journal"):
    if os.path.exists(f):
        os.remove(f)
with socket.socket() as s:
    s.bind(("127.0.0.1", 0))
    port = s.getsockname()[1]
base = f"http://127.0.0.1:{port}"
env = dict(
    PATH=os.path.dirname(sys.executable) + ":/usr/bin:/bin", OTREE_PRODUCTION="1" if mode == "prodserver" else "0"
)
srv = subprocess.Popen(
    ["otree", mode, f"127.0.0.1:{port}"],
    env=env,
    stdout=open("server.log", "w"),
    stderr=subprocess.STDOUT,
    start_new_session=True,
)


def procs():
    p = psutil.Process(srv.pid)
    return [p] + p.children(recursive=True)


def cpu():
    return sum(sum(p.cpu_times()[:2]) for p in procs())


acked, lat, errors, dead = set(), [], [], False


async def pages(h, code):
    async with h.get(f"{base}/InitializeParticipant/{code}") as r:
        await r.read()
        url = r.url
    for n in range(1, 41):
        t = time.perf_counter()
        async with h.post(url, data={"accept": random.choice(["True", "False"])}, allow_redirects=False) as r:
            await r.read()
            assert r.status == 302, r.status
            acked.add((code, n))
            nxt = base + r.headers["Location"]
        async with h.get(nxt) as r:
            body = await r.text()
            url = r.url
            assert r.status == 200 and (n == 40 or f"Trial {n + 1} of" in body)
        lat.append(time.perf_counter() - t)  # click to next trial: POST + GET


async def live(h, code):
    async with h.get(f"{base}/InitializeParticipant/{code}") as r:
        body = await r.text()
    path = html.unescape(re.search(r'id="otree-live" data-socket-url="([^"]+)"', body)[1])
    async with h.ws_connect(base + path) as ws:
        await ws.send_json({})
        await ws.receive_json()
        for n in range(40):
            t = time.perf_counter()
            await ws.send_json(dict(n=n, accept=random.random() < 0.5))
            assert (await ws.receive_json())["live_method_payload"]["n"] == n + 1
            acked.add((code, n + 1))
            lat.append(time.perf_counter() - t)


async def worker(h, codes):
    while codes and not dead:
        try:
            await (pages if app == "rely" else live)(h, codes.pop())
        except Exception as e:
            if not dead:
                errors.append(repr(e))


async def main():
    global dead
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as h:
        for _ in range(200):
            try:
                await (await h.get(base + "/api/otree_version")).read()
                break
            except aiohttp.ClientError:
                await asyncio.sleep(0.1)
        t, c = time.time(), cpu()
        s = await (
            await h.post(base + "/api/sessions", json=dict(session_config_name=app, num_participants=size))
        ).json()
        out = dict(
            mode=mode,
            app=app,
            conc=conc,
            size=size,
            create_s=round(time.time() - t, 2),
            create_cpu_s=round(cpu() - c, 2),
        )
        codes = [
            p["code"]
            for p in (await (await h.post(f"{base}/api/get_session/{s['code']}", json={})).json(content_type=None))[
                "participants"
            ]
        ]
        ws = [asyncio.create_task(worker(h, codes)) for _ in range(conc)]
        while len(lat) < conc and not errors:
            await asyncio.sleep(0.05)  # leave the first arrival burst out
        lat.clear()
        t, c, n0 = time.time(), cpu(), len(acked)
        await asyncio.wait(ws, timeout=secs)
        wall, used, n, rss = time.time() - t, cpu() - c, len(acked) - n0, sum(p.memory_info().rss for p in procs())
        dead = True
        os.killpg(srv.pid, signal.SIGKILL)
        srv.wait()  # our own process group only
        await asyncio.wait(ws, timeout=3)
        lat.sort()
        out.update(
            wall_s=round(wall, 1),
            per_s=round(n / wall, 1),
            per_cpu_s=round(n / used, 1),
            p50_ms=round(lat[len(lat) // 2] * 1e3),
            p99_ms=round(lat[int(len(lat) * 0.99)] * 1e3),
            rss_mb=rss >> 20,
            errors=len(errors),
            first_error=errors[:1],
            load1=os.getloadavg()[0],
            acked=len(acked),
        )
    db = sqlite3.connect("db.sqlite3")
    q = (
        "select o.code, p.round_number from rely_player p join otree_participant o on o.id=p.participant_id where accept is not null"
        if app == "rely"
        else "select o.code, a.n+1 from rely_live_answer a join rely_live_player p on p.id=a.player_id join otree_participant o on o.id=p.participant_id"
    )
    try:
        stored = set(db.execute(q))
    except sqlite3.OperationalError as e:
        stored = set()
        out["db_error"] = str(e)
    out.update(
        stored=len(stored),
        acked_but_lost=len(acked - stored),
        db_bytes=os.path.getsize("db.sqlite3"),
        integrity=db.execute("pragma integrity_check").fetchone()[0],
        journal=db.execute("pragma journal_mode").fetchone()[0],
    )
    print(json.dumps(out), flush=True)


try:
    asyncio.run(main())
finally:
    if srv.poll() is None:
        os.killpg(srv.pid, signal.SIGKILL)
