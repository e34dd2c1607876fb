"""Advisee installed outside the checkout, as users get it."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import serving
from sounds import save, utterance

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv", "--quiet"]


@pytest.mark.parametrize("source", ["a wheel, without extras", "a git URL, with extras"])
def test_installed_elsewhere(tmp_path, monkeypatch, loans, source):
    def call(*command):
        return subprocess.run(list(map(str, command)), cwd=tmp_path, capture_output=True, text=True, timeout=900)

    def succeed(*command):
        done = call(*command)
        assert done.returncode == 0, done.stderr

    monkeypatch.delenv("PYTHONPATH", raising=False)
    extras, scripts = "with extras" in source, tmp_path / "venv" / ("Scripts" if os.name == "nt" else "bin")
    if extras:
        requirement = f"advisee[speech,postgres,dask] @ git+{ROOT.as_uri()}"
    else:
        succeed(*UV, "build", "--wheel", "--out-dir", tmp_path, ROOT)
        (requirement,) = tmp_path.glob("*.whl")
    succeed(*UV, "venv", "--python", sys.executable, "venv")
    succeed(*UV, "pip", "install", "--python", scripts / "python", requirement)

    loans.write_csv(tmp_path / "log.csv")
    succeed(scripts / "advisee", "analyze", "log.csv", "-o", "out")
    assert "Findings" in (tmp_path / "out" / "report.html").read_text()
    succeed(scripts / "advisee", "new", "speech", "study")
    monkeypatch.setattr(serving, "ADVISEE", [str(scripts / "advisee")])
    server = serving.Server(tmp_path / "study")
    try:
        assert serving.Visitor(server, "a").finish().view["exit"]["code"]
        assert server.http.get(f"{server.url}/static/study.js").status_code == 200
    finally:
        server.kill()

    voice = save(tmp_path / "voice.wav", utterance())
    if extras:
        succeed(scripts / "advisee", "features", voice)
        return
    needing = {
        "speech": ["features", voice],
        "postgres": ["export", "study", "-o", "data", "--database", "postgresql://127.0.0.1:1/none"],
        "dask": ["measures", "log.csv", "--cluster", "127.0.0.1:1"],
    }
    for extra, arguments in needing.items():
        done = call(scripts / "advisee", *arguments)
        assert done.returncode == 2 and f'pip install ".[{extra}]"' in done.stderr
