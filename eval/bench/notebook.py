"""The workbench in a real JupyterLab: scrolling a large table under patches, and how soon an edit arrives.

It borrows the tests' browser and loopback web, so it needs a checkout and Chromium.
"""

import os
import statistics
import tempfile
import time
from importlib import import_module
from pathlib import Path
from typing import Any

labs: Any = import_module("tests.support.lab")  # by name, since the tests have no types to check
held: Any = import_module("tests.support.held")

SIZES = (10_000, 20), (200_000, 5)  # rows and columns
PATCHES = 200  # changed cells a second
SECONDS = 6
EDITS = 10

# Changes are committed as an agent commits them. Half fall in the first rows, which are in sight at the top.
LARGE = f"""
import json, random, threading, time, searchos
from searchos_nb.state.events import Pinned, StatusChanged
names = ["Name", *(f"Figure {{n}}" for n in range(1, COLUMNS))]
rows = [{{name: row * 7 + n for n, name in enumerate(names)}} | {{"Name": f"Thing {{row}}"}} for row in range(ROWS)]
columns = dict.fromkeys(names, "integer") | {{"Name": "text"}}
s = searchos.research("Things", columns, rows=rows, sources=[searchos.sample()], start=False).wait().stop().wait()
sizes, made, done, dice = [], [], threading.Event(), random.Random(0)

def patch():
    widget, began = s.coverage, time.time()
    send = widget.comm.send
    widget.comm.send = lambda data, **rest: (sizes.append(len(json.dumps(data))), send(data, **rest))
    s._runner.store.commit(StatusChanged("running"))  # a session at rest syncs its file to disk after each commit
    while not done.wait(max(0, began + len(made) / {PATCHES} - time.time())):
        s._runner.store.commit(Pinned(dice.randrange(dice.choice([12, ROWS])), dice.choice(names[1:]), len(made)))
        made.append(time.time())
"""

# An edit has reached the scheduler once it is committed: the same turn of the loop wakes the scheduler.
WATCH = """
import time
arrived = {}
def note(change):
    if type(change.record.event).__name__ == "Pinned":
        arrived[change.record.event.value] = time.time()
s.watch(note)
"""

SCROLL = """async (root, [seconds, pixels]) => {
    const scrolls = (element) => element.scrollHeight > 1e5 && /auto|scroll/.test(getComputedStyle(element).overflowY);
    const viewport = [...root.querySelectorAll(".grid *")].find(scrolls);
    const began = performance.now();
    let frames = 0;
    for (; performance.now() - began < seconds * 1000; frames++) {
        viewport.scrollTop = (performance.now() - began) / 1000 * pixels;
        await new Promise(requestAnimationFrame);
    }
    const rate = frames / (performance.now() - began) * 1000;
    viewport.scrollTop = 0;
    return rate;
}"""


def measure() -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder, labs.jupyter(Path(folder)) as url:
        with labs.notebook(url) as lab:
            figures = _during_a_run(lab)
        for size in SIZES:
            with labs.notebook(url) as lab:
                figures |= _large_table(lab, *size)
    return figures | {"load average of the machine, last minute (processes)": os.getloadavg()[0]}


def _during_a_run(lab: Any) -> dict[str, float]:
    with held.HeldSite() as site:
        lab.run(f"import searchos\n%load_ext searchos\ns = searchos.research({held.QUESTION!r}, **{site.options!r})\ns")
        lab.page.locator(".grid").get_by_text("260").wait_for()
        lab.value("None", after=WATCH)
        lab.start("%wait")
        sent = _type(lab, '[row-index="0"] [col-id="Depth (m)"]')
        site.released.set()
        lab.finish()
    return _delays(lab, sent, "an edit reaches the scheduler during %wait")


def _large_table(lab: Any, rows: int, columns: int) -> dict[str, float]:
    lab.value("None", after=f"ROWS, COLUMNS = {rows}, {columns}\n{LARGE}")
    began = time.time()
    lab.run("s.coverage")
    root = lab.page.locator(".workbench")
    size = f"{rows:,} x {columns} cells"
    root.locator('[row-index="0"] [col-id="Figure 1"]').wait_for()
    figures = {f"{size}: the first rows are on show (s)": time.time() - began}
    root.locator(".legend").get_by_text(f"{rows * (columns - 1):,}").wait_for(timeout=600_000)
    figures[f"{size}: all rows are in the browser (s)"] = time.time() - began

    lab.value("None", after=f"{WATCH}\nthreading.Thread(target=patch).start()")
    began = time.time()
    for pixels, how in ((1_000, "scrolling at 1,000 px/s"), (4_000, "scrolling at 4,000 px/s")):
        before, rate = _browser_cpu(lab), root.evaluate(SCROLL, [SECONDS, pixels])
        figures[f"{size}, patched: {how} (frames/s)"] = rate
        figures[f"{size}, patched: {how} (ms of CPU a frame)"] = 1000 * (_browser_cpu(lab) - before) / rate / SECONDS
    ended = time.time()
    figures[f"{size}: cells changed meanwhile (per s)"] = lab.value(f"sum(t < {ended} for t in made)") / (ended - began)
    figures[f"{size}: messages meanwhile (per s)"] = lab.value("len(sizes)") / (time.time() - began)
    figures[f"{size}: the largest of those messages (kB)"] = lab.value("max(sizes)") / 1000

    cell = '[row-index="0"] [col-id="Figure 1"]'
    root.locator(cell).click()
    lab.page.keyboard.type("12345", delay=600)  # its own cell changes about every two seconds
    figures[f"{size}, patched: an open editor kept its text (1 = yes)"] = (
        root.locator(".editor").input_value() == "12345"
    )
    lab.page.keyboard.press("Escape")
    sent = _type(lab, cell)
    lab.value("done.set()")
    return figures | _delays(lab, sent, f"{size}, patched: an edit reaches the scheduler")


def _browser_cpu(lab: Any) -> float:
    """Seconds so far, in all of Chromium's processes. A slow frame has more rows to draw, so load raises this too."""
    processes = lab.page.context.browser.new_browser_cdp_session().send("SystemInfo.getProcessInfo")["processInfo"]
    return sum(float(process["cpuTime"]) for process in processes)


def _type(lab: Any, cell: str) -> dict[int, float]:
    """When Enter was pressed for each value. The browser and the kernel share the machine's clock."""
    sent = {}
    for value in range(900_000, 900_000 + EDITS):
        lab.page.locator(cell).click()
        lab.page.keyboard.type(str(value))
        sent[value] = time.time()
        lab.page.keyboard.press("Enter")
        lab.page.locator(".pending").wait_for(state="detached")
    return sent


def _delays(lab: Any, sent: dict[int, float], what: str) -> dict[str, float]:
    arrived = lab.value("arrived")
    delays = [1000 * (arrived[value] - at) for value, at in sent.items()]
    return {f"{what}, median (ms)": statistics.median(delays), f"{what}, worst of {EDITS} (ms)": max(delays)}
