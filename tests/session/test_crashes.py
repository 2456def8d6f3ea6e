"""Real processes: killed, out of disk, and two at once."""

import json
import subprocess
import sys
from collections import Counter

import pytest
from pandas.testing import assert_frame_equal

import searchos
from searchos import SessionBusy
from tests.support import lakes, registry

ROWS = 24

# It prints each step once that is committed.
SCRIPT = """
import json, os, resource, sys, pandas, searchos
options = json.loads(sys.argv[1])
firms = pandas.DataFrame({"Firm": [f"Firm {n}" for n in range(options.pop("rows"))]})
s = searchos.enrich(firms, {"Employees": "integer", "Founded": "integer"}, start=False, **options).wait()
s.set(0, "Founded", 1900)
"""
REPORTING = "s.watch(lambda c: os.write(1, f'{c.record.step} {type(c.record.event).__name__}\\n'.encode()))\n"


@pytest.fixture
def register():
    with registry.site(ROWS, latency=0.02) as server:
        yield server


@pytest.fixture
def spawn():
    children = []

    def start(code, **options):
        command = [sys.executable, "-c", SCRIPT + code, json.dumps({"rows": ROWS, **options})]
        children.append(subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True))
        return children[-1]

    yield start
    for child in children:
        child.kill()
        child.communicate()


def enrich(**options):
    return searchos.enrich(registry.firms(ROWS), registry.COLUMNS, **options)


def read_until(child, findings):
    for line in child.stdout:
        step, kind = line.split()
        if (findings := findings - (kind == "Found")) <= 0:
            return int(step)
    raise AssertionError("The run ended too soon.")


def test_a_killed_run_keeps_every_event_and_carries_on_without_paying_twice(register, spawn):
    with registry.prose_reader() as model:
        options = {**lakes.through(register), **model.options, "agents": 2}
        child = spawn(REPORTING + "s.resume().wait()", **options)
        step = read_until(child, findings=20)
        child.kill()
        step = max([step, *(int(line.split()[0]) for line in child.communicate()[0].splitlines())])

        assert searchos.history()["status"].item() == "stopped"
        s = searchos.load(searchos.history()["id"].item())
        assert s.step > step
        assert s.states.loc[0, "Founded"] == "pinned"
        finished = [name for name, count in zip(s.df["Firm"], s.df["Employees"].notna(), strict=True) if count]
        assert len(finished) >= 10

        assert_frame_equal(enrich(**options).wait().df, registry.truth(ROWS))
        fetches = Counter(request.path for request in register.log)
        for name in finished:
            assert (
                fetches[f"/firms/{name.split()[1]}"] == sum(f"The row: '{name}'" in r.text for r in model.requests) == 1
            )
        assert len(lakes.calls(model, "RowReading")) <= ROWS + 2  # the two calls under way were lost


def test_a_second_process_gets_a_view_that_follows_the_first(register, spawn):
    options = lakes.through(register)
    child = spawn(REPORTING + "s.resume(); input(); s.wait(); input()", agents=1, **options)
    read_until(child, findings=1)
    view = enrich(**options)
    assert view.read_only
    with pytest.raises(SessionBusy, match="another process"):
        view.set(1, "Founded", 2000)
    with pytest.raises(SessionBusy, match="another process"):
        searchos.delete(view.id)
    with pytest.raises(TimeoutError):
        view.wait(0)
    assert_frame_equal(view.wait(60).df, registry.truth(ROWS))
    assert view.branch().set(1, "Founded", 2000).df.loc[1, "Founded"] == 2000


def test_a_view_stops_waiting_when_the_writer_dies(register, spawn):
    register.latency = 0.3
    child = spawn(REPORTING + "s.resume().wait()", agents=1, **lakes.through(register))
    read_until(child, findings=1)
    view = enrich(**lakes.through(register))
    child.kill()
    assert view.wait(30).status == "stopped"
    assert "cut off" in view.stop_reason


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
def test_a_full_disk_ends_the_run_clearly_and_it_carries_on_once_there_is_room(register, spawn):
    code = """
unlimited = resource.getrlimit(resource.RLIMIT_FSIZE)
resource.setrlimit(resource.RLIMIT_FSIZE, (s.path.with_suffix(".db-wal").stat().st_size + 400_000, unlimited[1]))
try:
    s.resume().wait()
except searchos.ResearchFailed as error:
    print(json.dumps([str(error), int(s.df["Employees"].count())]), flush=True)
input()
resource.setrlimit(resource.RLIMIT_FSIZE, unlimited)
print(s.resume().wait().status, flush=True)
"""
    child = spawn(code, cache_hours=0, agents=2, **lakes.through(register))
    reason, found = json.loads(child.stdout.readline())
    assert "Could not write" in reason
    assert 0 < found == searchos.load(searchos.history()["id"].item()).df["Employees"].count() < ROWS
    assert child.communicate("\n")[0] == "done\n"
    s = searchos.load(searchos.history()["id"].item())
    assert s.status == "done"
    assert_frame_equal(s.df, registry.truth(ROWS))
