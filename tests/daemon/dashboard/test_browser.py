import json
import re
import shutil
import subprocess
import threading
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers import TONEBURST, small_plate, station_of, write_station
from toneburst.daemon.recordings.opening import open_recording

TOKEN = "only-for-this-test-0123456789"
HOSTILE = "<img src=x onerror=alert(1)>"
PATIENCE_MS = 180_000


class Service:
    def __init__(self, folder, values):
        (folder / "token").write_text(TOKEN)
        self.data = folder / "data"
        station = write_station(folder, values | {"service": {"token_file": "token"}})
        self._command = [TONEBURST, "serve", station, "--data", self.data, "--json"]
        self.start(0)

    def start(self, port):
        self._process = subprocess.Popen([*self._command, f"--port={port}"], stdout=subprocess.PIPE)
        self.url = json.loads(self._process.stdout.readline())["url"]

    def close(self):
        self._process.terminate()
        self._process.communicate(timeout=120)


@pytest.fixture
def page():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("the dashboard's tests need chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.set_default_timeout(PATIENCE_MS)
        page.errors, page.hosts = [], set()
        page.on("console", lambda it: it.type == "error" and page.errors.append(it.text))
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("request", lambda request: page.hosts.add(urlsplit(request.url).hostname))
        yield page
        browser.close()


def held_after(bench, paths):
    """Stalls the scan part of the way through, until the returned event is set."""
    go_on, scenes, volts = threading.Event(), set(), bench.signals.volts

    def held_volts(shots, *arguments):
        scenes.add(shots[-1].scene)
        if len(scenes) > paths:
            go_on.wait(PATIENCE_MS / 1000)
        return volts(shots, *arguments)

    bench.signals.volts = held_volts
    return go_on


def submit(page, title, **fields):
    form = page.locator("dialog.small")
    for name, text in fields.items():
        form.locator(f"[name={name}]").fill(text)
    form.get_by_role("button", name=title).click()
    expect(form).to_have_count(0)


def test_an_operators_day(page, tmp_path, opened, bench_for):
    values = small_plate(name=HOSTILE, instruments__scope__timeout_s=PATIENCE_MS / 1000)
    simulated = bench_for(station_of(values))
    go_on = held_after(simulated.bench, paths=35)
    values["instruments"] = simulated.instruments.model_dump(mode="json")
    service = opened(Service(tmp_path, values))
    page.goto(f"{service.url}/#token={TOKEN}")
    expect(page.locator("#station")).to_have_text(HOSTILE)
    expect(page.locator("#structure")).to_contain_text("Not known")
    assert TOKEN not in page.url

    page.get_by_role("button", name="Scan now").click()
    expect(page.locator(".key")).to_contain_text("pristine")
    expect(page.locator(".key")).to_contain_text("waiting")
    expect(page.locator("#next")).to_contain_text("Scanning now")
    go_on.set()
    expect(page.locator("#structure")).to_contain_text("damage alarm")
    expect(page.locator("#structure")).to_contain_text("Indication alarm: ")
    expect(page.get_by_role("heading", name="Indications")).to_be_visible()
    expect(page.locator(".key")).not_to_contain_text("waiting")

    page.locator("canvas.plane").click()
    expect(page.locator("dialog canvas")).to_have_count(3)
    path = re.match(r"E\d+-R\d+", page.locator("dialog h2").inner_text())[0]
    page.get_by_role("button", name="Correct label").click()
    page.get_by_label("Label", exact=True).select_option("damaged")
    submit(page, "Correct label", by="operator", note=HOSTILE)
    expect(page.locator("dialog")).to_contain_text(f"operator: {HOSTILE}")
    page.get_by_role("button", name="Close").click()
    (recorded,) = open_recording(service.data).scans
    assert {it.target.path: it.label for it in recorded.traces if it.label} == {path: "damaged"}

    with page.expect_download() as download:
        page.get_by_role("button", name="Report").click()
    assert "SIMULATED DATA" in download.value.path().read_text()

    page.get_by_role("link", name="Alarms", exact=True).click()
    page.get_by_role("button", name="Acknowledge").click()
    submit(page, "Acknowledge", note=HOSTILE)
    expect(page.locator("main")).to_contain_text(HOSTILE)
    expect(page.locator("main")).to_contain_text("It clears after one healthy scan.")
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#structure")).to_contain_text("Acknowledged")

    page.get_by_role("link", name="Probe").click()
    page.get_by_role("button", name="Fire once").click()
    expect(page.locator("main")).to_contain_text("Signal to noise")

    page.get_by_role("link", name="Queue").click()
    page.get_by_role("button", name="Pause").click()
    page.get_by_role("button", name="Resume").wait_for()
    page.get_by_role("button", name="Scan now").click()
    expect(page.locator("main")).to_contain_text("queued")
    page.get_by_role("button", name="Resume").click()
    page.get_by_role("link", name="History").click()
    expect(page.locator("main tbody .tag", has_text="damaged")).to_have_count(2)
    for tick in page.get_by_role("checkbox").all():
        tick.check()
    page.get_by_role("button", name="Compare two").click()
    expect(page.locator("canvas.plane")).to_have_count(2)
    assert page.errors == []

    page.get_by_role("link", name="Overview").click()
    service.close()
    expect(page.locator("#banners")).to_contain_text("No contact")
    service.start(urlsplit(service.url).port)
    expect(page.locator("#banners")).to_be_empty()
    expect(page.locator("#structure")).to_contain_text("Scan 2: damaged")

    # The browser itself logs each attempt to reach the service while that is down.
    assert [it for it in page.errors if "net::ERR_" not in it] == []
    assert page.hosts - {None} == {"127.0.0.1"}
    assert page.locator("main img").count() == 0
