"""The benchmark runs, and its accounts can be believed. No figure is judged here."""

import json
import sys
from xml.etree import ElementTree

import pytest

from harness import BIN, REPOSITORY, SmppClient


@pytest.mark.parametrize("arguments, row_count, against_kannel", [
    (["backlog"], 6, 2),
    (["--no-kannel", "receipts", "json-batches", "smpp", "paced", "slow-sync", "idle"], 7, 0),
], ids=["backlog", "flows"])
def test_the_benchmark_runs_at_a_tiny_scale(sandbox, arguments, row_count, against_kannel):
    scratch = sandbox.directory / "t"
    scratch.mkdir()
    sandbox.directory.chmod(0o711)  # PostgreSQL may run as another user

    ended = sandbox.run(
        sys.executable, REPOSITORY / "tests/bench/bench.py", "--tools", BIN, "--runs", 1,
        "--scale", 0.0005, "--json", "out.json", "--markdown", "out.md", "--svg", "out.svg",
        *arguments, env={"TMPDIR": scratch}, timeout=170)

    assert ended.returncode == 0, ended.stderr
    rows = json.loads((sandbox.directory / "out.json").read_text())["rows"]
    assert len(rows) == row_count
    assert all(row["value"] > 0 for row in rows if row["unit"] != "%")
    assert sum(row["against_kannel"] and row["ratio"] > 0 for row in rows) == against_kannel
    assert (sandbox.directory / "out.md").read_text() == ended.stdout
    chart = "".join(ElementTree.parse(sandbox.directory / "out.svg").getroot().itertext())
    assert all(row["work"] in ended.stdout and row["work"] in chart for row in rows)
    assert not list(scratch.iterdir())


def test_the_load_generator_counts_what_a_gateway_loses_repeats_and_refuses(sandbox, callbacks):
    smsc_port = sandbox.port()
    fates = [(202, 1), (202, 3), (202, 0), (503, 0), (202, 1)]  # the status, and the copies sent

    def faulty_gateway(request):
        status, copies = fates[len(callbacks.requests)]
        provider = SmppClient(smsc_port)
        for _ in range(copies):
            provider.submit(request.query["text"], destination=request.query["to"])
        provider.close()
        return status
    callbacks.status = faulty_gateway

    ended = sandbox.run(BIN / "bench-load", f"http_port={callbacks.port}",
                        f"smsc_port={smsc_port}", f"count={len(fates)}", "patience=3")

    assert ended.returncode == 0, ended.stderr
    assert json.loads(ended.stdout).items() >= {
        "sent": 5, "settled": 3, "lost": 1, "duplicated": 2, "refused": 1, "unanswered": 0}.items()
