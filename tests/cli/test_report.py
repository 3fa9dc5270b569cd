"""`report`, and the verdicts of `try`."""

from html.parser import HTMLParser
from pathlib import Path

import pytest

ADVICE = """
catch: IF spin > 0 THEN Right ELSE Left END;
tip: IF angle <1 AND spin> 0 # [bold]</pre><script>alert(1)</script>
     THEN Left END;
far: IF position > 50 THEN Left END;
"""


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(Path(path).read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def run(cli):
    Path("<i>.advice").write_text(ADVICE)
    cli("train CartPole-v1 --advice '<i>.advice' --steps 300 --out run")
    return Path("run")


def test_report_and_try_agree_and_the_run_is_left_alone(cli, run):
    checkpoint = (run / "checkpoint.safetensors").read_bytes()
    report = cli("report run --json --max-episodes 80").json
    tried = cli("try CartPole-v1 --advice '<i>.advice' --episodes 8 --json").json
    for result in (report, tried):
        found = [(rule["name"], rule["verdict"]) for rule in result["rules"]]
        assert found == [("catch", "helps"), ("tip", "hurts"), ("far", "never applied")]
    tip = report["rules"][1]
    assert tip["low"] < tip["effect"] < tip["high"] < 0 < tip["followed"] < 1 < tip["applied"]
    assert max(report["episodes"], tried["trial_episodes"]) <= 80
    assert tried["episodes"] == 8
    assert (run / "checkpoint.safetensors").read_bytes() == checkpoint


def test_the_table_states_its_cost_and_the_page_keeps_markup_as_text(cli, run):
    shown = cli("report run --episodes 80").out
    assert "never applied" in shown
    assert "of at most 80 episodes" in shown
    page = Page(run / "report.html")
    assert "[bold]</pre><script>alert(1)</script>" in page.text
    assert "<i>.advice" in page.text
    assert {"svg", "img"} <= page.tags
    assert not {"script", "i", "link"} & page.tags
    assert all(link.startswith("data:") for link in page.links)


def test_mistakes_are_refused_before_any_episode(cli, run):
    assert "no folder" in cli("report run --html nowhere/page.html", status=2).err
    assert "would overwrite" in cli("report run --html run/run.json", status=2).err
    assert "gives no new advice" in cli("report run --advice '<i>.advice'", status=2).err
    assert "not a run" in cli("report elsewhere", status=2).err


def test_a_page_that_cannot_be_written_does_not_lose_the_report(cli, run):
    (run / "report.html").mkdir()
    result = cli("report run --episodes 0 --json")
    assert (len(result.json["rules"]), result.json["html"]) == (3, None)
    assert "--html" in result.err
