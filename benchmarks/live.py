"""What the live page costs training, and how soon advice from it takes effect.

    python benchmarks/live.py [ENV...]

It runs `tutelage watch` with the page playing in Chromium, and then trains the same steps of the
same seed with no server. The figures by the clock need a quiet Linux machine with two cores.
"""

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

import tutelage

ENVS = ["CartPole-v1", "LunarLander-v3", "tutelage/Pengo-v0", "tutelage/Freeway-v0"]
COLUMNS = ["Environment", "Steps/s alone", "Speed kept", "By CPU time", "Frames/s"]
COLUMNS += ["Given", "On screen", "From a file"]
FIRST_SEED = 100
PIECES = 4  # of advice in each round, by each way


@contextmanager
def watching(browser: Browser, env: str, seed: int, file: Path) -> Iterator[tuple[Page, str, int]]:
    file.write_text("")
    flags = ["--no-browser", "--seed", str(seed), "--follow", file.name]
    command = [sys.executable, "-m", "tutelage", "watch", env, *flags]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=file.parent, text=True, **pipes) as child:
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        try:
            address = child.stdout.readline().strip()
            page.goto(address)
            page.wait_for_selector("#progress :text('per second')", timeout=300_000)
            yield page, address, child.pid
        finally:
            page.close()
            child.send_signal(signal.SIGINT)


def ask(address: str, kind: str, **message: object) -> dict:
    url = address.replace("/?", f"/api/{kind}?")
    with urllib.request.urlopen(url, json.dumps(message).encode()) as response:
        return json.load(response)


def reading(address: str, pid: int) -> tuple[int, int, np.ndarray]:
    """The frames played and the steps trained, with the server's clock and CPU time."""
    frames = ask(address, "look", after=0, until=0)["last"]
    survey = ask(address, "survey", edition=0)
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    used = sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return frames, survey["steps"], np.array([survey["time"], used])


def seconds_alone(env: str, seed: int, start: int, end: int) -> np.ndarray:
    """By the clock, and of CPU time."""
    with tutelage.Agent(env, seed=seed) as agent:
        agent.learn(start)
        began = np.array([time.monotonic(), time.process_time()])
        agent.learn(end - start)
        return np.array([time.monotonic(), time.process_time()]) - began


def delays(page: Page, address: str, file: Path) -> Iterator[tuple[str, float]]:
    """Seconds from the key, or from the save, until the agent has a rule and until it shows."""
    for number in range(PIECES):
        page.locator(".cm-content").fill(f"r{number}: IF {number} >= 0 THEN {number} % 2 END")
        if number:
            page.keyboard.insert_text(f" FORGET r{number - 1}")
        page.wait_for_selector(f"#feedback .drafted :text('r{number}')")
        page.wait_for_timeout(1000 + 70 * number)  # at varying points between two answers
        began = time.monotonic()
        page.keyboard.press("Control+Enter")
        for name, place in (("given", "#feedback .done"), ("shown", "#reasons .given b")):
            text = "Given" if name == "given" else f"r{number}"
            page.wait_for_function(
                "([place, text]) => document.querySelector(place)?.textContent.startsWith(text)",
                arg=[place, text],
            )
            yield name, time.monotonic() - began
    for number in range(PIECES):
        page.wait_for_timeout(1000 + 70 * number)
        began = time.monotonic()
        file.write_text(f"LET saved = {number}")
        while ask(address, "survey", edition=PIECES + number)["edition"] == PIECES + number:
            pass
        yield "followed", time.monotonic() - began


def measure(browser: Browser, env: str, rounds: int, seconds: float) -> str:
    shares, speeds, paces = [], [], []
    waits: dict[str, list[float]] = {"given": [], "shown": [], "followed": []}
    for seed in range(FIRST_SEED, FIRST_SEED + rounds):
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "followed.advice")
            with watching(browser, env, seed, file) as (page, address, pid):
                first_frame, start, began = reading(address, pid)
                page.wait_for_timeout(1000 * seconds)
                last_frame, end, ended = reading(address, pid)
                for name, delay in delays(page, address, file):
                    waits[name].append(delay)
        alone = seconds_alone(env, seed, start, end)
        speeds.append((end - start) / alone[0])
        shares.append(alone / (ended - began))
        paces.append((last_frame - first_frame) / (ended - began)[0])
    cells = [
        f"{statistics.median(speeds):,.0f}",
        *(f"{statistics.median(each):.0%} ({min(each):.0%})" for each in np.transpose(shares)),
        f"{statistics.median(paces):.0f}",
        *(f"{statistics.median(each):.2f} ({max(each):.2f})" for each in waits.values()),
    ]
    return f"| {env} | {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("envs", nargs="*", default=ENVS)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--seconds", type=float, default=10, help="of training in each round")
    options = parser.parse_args()
    chromium = os.environ.get("CHROMIUM") or shutil.which("chromium")
    print(f"| {' | '.join(COLUMNS)} |\n{'|---' * len(COLUMNS)}|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        for env in options.envs:
            print(measure(browser, env, options.rounds, options.seconds), flush=True)


if __name__ == "__main__":
    main()
