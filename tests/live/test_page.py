"""The whole cycle, in Chromium, against `tutelage watch` in a process of its own.

The browser is the one that CHROMIUM names, or else `chromium` on the path. `.ci/run` sets CHROMIUM,
so there a missing browser fails.
"""

import os
import re
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

import tutelage

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
PATIENCE = 300_000  # milliseconds, for a machine that has yet to compile the learner
RULE = "catch: IF angle + spin > 0 THEN Right ELSE Left END"
MARKUP = "<img src=x onerror=alert(1)><b>loud</b>"

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Install Chromium, or name it in CHROMIUM.")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-gpu"])


@contextmanager
def watching(browser, line):
    """A page that must run without errors, on nothing but the server's files, until Ctrl-C."""
    command = [sys.executable, "-m", "tutelage", "watch", *line.split(), "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child:
        try:
            address, faults, requests = child.stdout.readline().strip(), [], []
            page = browser.new_context(viewport={"width": 1200, "height": 720}).new_page()
            page.set_default_timeout(PATIENCE)
            page.on("pageerror", lambda error: faults.append(error))
            page.on("console", lambda message: faults.append(message.text))
            page.on("request", lambda request: requests.append(request.url))
            page.goto(address)
            yield page
            assert faults == []
            assert all(url.startswith((address.partition("?")[0], "data:")) for url in requests)
            child.send_signal(signal.SIGINT)
            assert child.wait(timeout=120) == 130
            expect(page.locator("#notice")).to_contain_text("has stopped")
            page.context.close()
        finally:
            child.kill()


def step_on_screen(page):
    return int(re.search(r"step (\d+)", page.inner_text("#place"))[1])


def test_watch_advise_and_find_the_rule_again(browser, cli):
    with watching(browser, "CartPole-v1 --steps 0 --out run") as page:
        keys, place, feedback = page.keyboard, page.locator("#place"), page.locator("#feedback")

        # The untrained agent drops the pole, and we go back through that episode.
        expect(place).to_contain_text("Episode 2")
        keys.press(" ")
        while "Episode 1" not in place.inner_text():
            keys.press("ArrowLeft")
        expect(page.locator("#choices")).to_have_text("The episode ended.")
        untrained = step_on_screen(page)
        assert untrained < 40
        keys.press("ArrowLeft")
        assert step_on_screen(page) == untrained - 1
        expect(page.locator("#values code")).to_have_text(["position", "speed", "angle", "spin"])
        page.wait_for_function("() => document.getElementById('picture').naturalWidth === 600")

        # A rule with a mistake is marked in place, and cannot be given.
        keys.press("a")
        keys.type("catch: IF ang")
        page.get_by_role("option", name="angle").click()
        keys.insert_text(" + spn > 0 THEN Right ELSE Left END")
        expect(page.locator(".cm-lintRange-error")).to_have_text("spn")
        expect(feedback).to_contain_text("Did you mean spin?")
        expect(page.locator("#editor .keyword").first).to_have_text("IF")
        keys.press("Control+Enter")

        # Mended, it shows where it would have applied.
        page.get_by_role("button", name="Write spin").click()
        expect(feedback).to_contain_text(f"would apply on {untrained} of this episode's")
        expect(page.locator("#reasons")).to_contain_text("catch (draft)")
        expect(page.locator(".cm-lintRange-error")).to_have_count(0)

        # Given, it keeps the pole up.
        keys.press("Control+Enter")
        expect(feedback).to_contain_text("Given at step 0")
        page.select_option("#pace", "60")
        page.get_by_role("button", name="New episode").click()
        page.get_by_role("button", name="Play", exact=True).click()
        expect(place).to_contain_text(re.compile(r"step ([6-9]\d|\d{3})"))
        expect(page.locator("#reasons .given")).to_contain_text("catch")
        page.get_by_role("button", name="Pause", exact=True).click()

        page.get_by_role("button", name="Resume training").click()
        expect(page.locator("#rules .facts")).to_contain_text("followed")
        page.get_by_role("button", name="Pause training").click()
        page.reload()
        expect(page.locator("#rules pre")).to_have_text([RULE])
        assert "token" not in page.url

    agent = tutelage.load("run")
    assert [advice.text for advice in agent.history] == [RULE]
    (reported,) = cli("report run --json --max-episodes 0").json["rules"]
    assert (reported["name"], reported["applied"]) == ("catch", agent.steps)


def test_a_saved_run_is_judged_and_edited_and_markup_stays_text(browser, cli):
    loud = f"loud: IF spin > 0 # {MARKUP}\nTHEN Left ELSE Right END"
    agent = tutelage.Agent("CartPole-v1")
    agent.advise(loud, source=MARKUP)
    agent.save("run")
    with watching(browser, "run --steps 0") as page:
        keys, rules = page.keyboard, page.locator("#rules pre")
        expect(rules).to_have_text([loud])
        keys.press("a")
        keys.insert_text(f'IF obs["{MARKUP}"] > 0 THEN Left END')
        expect(page.locator("#feedback .mistake")).to_be_visible()
        expect(page.locator("#editor")).to_contain_text(MARKUP)
        curve = page.locator("#curve .u-over")
        curve.hover(position={"x": 1, "y": 20})
        expect(page.locator("#readout")).to_contain_text(MARKUP)
        assert page.locator("img[src=x], b:text-is('loud'):not(#reasons *)").count() == 0
        keys.press("ControlOrMeta+a")
        keys.press("Backspace")

        page.get_by_role("button", name="Get verdicts").click()
        expect(page.locator(".verdict")).to_have_text("hurts")

        # A second tab sees what the first one does.
        other = page.context.new_page()
        other.goto(page.url)
        page.get_by_role("button", name="Edit loud").click()
        keys.insert_text(" CONFIDENCE 2")
        keys.press("Control+Enter")
        expect(other.locator("#rules pre")).to_have_text([f"{loud} CONFIDENCE 2"])
        other.close()
        page.get_by_role("button", name="Forget loud").click()
        expect(rules).to_have_count(0)

        page.set_viewport_size({"width": 360, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") == 360

    agent = tutelage.load("run")
    assert (len(agent.history), agent.book.rules) == (3, ())


def test_a_short_row_shows_its_numbers(browser, cli):
    tutelage.Agent("CartPole-v1", advice="LET row = [0.25, 1, 2.5, 30] + 0 * obs").save("run")
    with watching(browser, "run --steps 0") as page:
        expect(page.locator("#values .table span")).to_have_text("0.250, 1, 2.50, 30")
