"""The server and the studio, as a client meets them. Training runs in a thread of the test."""

import gc
import json
import socket
import threading
import time
import tracemalloc
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import gymnasium
import numpy as np
import pytest

import tutelage
from tutelage.live import reel
from tutelage.live.curve import Curve
from tutelage.live.messages import KINDS
from tutelage.live.server import Server
from tutelage.live.studio import Studio


class Noise(gymnasium.Env):
    """Pays for naming a coin's side. Its pictures do not compress."""

    observation_space = gymnasium.spaces.Discrete(2)
    metadata = {"render_modes": ["rgb_array"]}  # noqa: RUF012

    def __init__(self, render_mode=None, actions=2):
        self.render_mode, self.action_space = render_mode, gymnasium.spaces.Discrete(actions)

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        self.left, self.side = 10, int(self.np_random.integers(2))
        return self.side, {}

    def step(self, action):
        time.sleep(0.001)
        reward = float(action == self.side)
        self.left, self.side = self.left - 1, int(self.np_random.integers(2))
        return self.side, reward, self.left == 0, False, {}

    def render(self):
        return np.random.default_rng(self.left).integers(256, size=(140, 140, 3), dtype=np.uint8)


class Client:
    def __init__(self, address):
        parts = urlsplit(address)
        self.port, self.query = parts.port, f"?{parts.query}"

    def request(self, path, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=300)) as connection:
            connection.request("GET" if body is None else "POST", path, body, headers)
            response = connection.getresponse()
            response.body = response.read()
            return response

    def ask(self, kind, **message):
        response = self.request(f"/api/{kind}{self.query}", json.dumps(message))
        assert response.status == 200
        return json.loads(response.body)

    def until(self, test):
        """The first survey that passes."""
        deadline = time.monotonic() + 300
        while not test(survey := self.ask("survey", edition=-1)):
            assert time.monotonic() < deadline
        return survey

    def frame(self, number):
        while not (frames := self.ask("look", after=number - 1, until=number)["frames"]):
            pass
        return frames[0]


@pytest.fixture
def watch(tmp_path):
    """`watch(agent, **limits)` starts a studio that saves in `tmp_path / "run"`."""
    done = threading.Event()

    def stop_when_done():
        if done.is_set():
            raise KeyboardInterrupt

    def run(studio):
        with suppress(KeyboardInterrupt):
            studio.run()

    def start(agent, **limits):
        server = stack.enter_context(Server())
        studio = Studio(
            agent, server.inbox, tmp_path / "run", "", **limits, callback=stop_when_done
        )
        thread = threading.Thread(target=run, args=(studio,))
        thread.start()
        stack.callback(thread.join)
        return Client(server.address)

    with ExitStack() as stack:
        yield start
        done.set()


@pytest.fixture(scope="module")
def door():
    """A server that nobody answers, so any message that got through would hang the test."""
    with Server() as server:
        yield Client(server.address)


GIVE = json.dumps({"text": "NEVER 0"})


def test_it_listens_only_on_loopback():
    with Server() as server:
        assert server._socket.getsockname()[0] == urlsplit(server.address).hostname == "127.0.0.1"


@pytest.mark.parametrize("host", ["evil.example", "localhost.evil.example", "127.0.0.1@evil", ""])
def test_another_host_is_refused_even_with_the_token(door, host):
    assert door.request(f"/{door.query}", Host=host).status == 403
    rebound = {"Host": host, "Origin": f"http://{host}"}
    assert door.request(f"/api/give{door.query}", GIVE, **rebound).status == 403
    assert door.request(f"/{door.query}", Host=f"localhost:{door.port}").status == 200


@pytest.mark.parametrize("origin", ["http://evil.example", "http://127.0.0.1:1", "null"])
def test_another_origin_is_refused_even_with_the_token(door, origin):
    assert door.request(f"/api/give{door.query}", GIVE, Origin=origin).status == 403


@pytest.mark.parametrize("query", ["", "?token=", "?token=0123", "?token=%C3%A9"])
def test_nothing_is_served_without_the_token(door, query):
    for path, body in (("/", None), ("/main.js", None), ("/api/give", GIVE)):
        response = door.request(path + query, body, Cookie=f"tutelage-{door.port}=0123")
        assert (response.status, response.getheader("set-cookie")) == (403, None)


def test_the_token_becomes_a_cookie_that_scripts_and_other_pages_cannot_use(door):
    response = door.request(f"/{door.query}")
    cookie, *attributes = response.getheader("set-cookie").split("; ")
    assert "HttpOnly" in attributes
    assert "frame-ancestors 'none'" in response.getheader("content-security-policy")
    assert door.request("/main.js", Cookie=cookie).status == 200
    assert door.request("/api/give", GIVE, Cookie=cookie).status == 403
    assert door.request("/api/give?text=NEVER+0", Cookie=cookie).status == 404


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("/api/give", '{"path": "rules.advice"}', 400),
        ("/api/give", '{"text": "NEVER 0", "env": "sim:Tank-v0"}', 400),
        ("/api/give", '{"text": {"function": "rules.py:act"}}', 400),
        ("/api/give", '{"text": "\\ud800"}', 400),
        ("/api/train", '{"on": 1}', 400),
        ("/api/give", "[" * 50_000, 400),
        ("/api/give", json.dumps({"text": " " * 300_000}), 413),
        ("/api/load", '{"text": "runs/other"}', 404),
        ("/../server.py", None, 404),
    ],
    ids=lambda value: str(value)[:24],
)
def test_the_page_can_send_only_advice_text_and_controls(door, path, body, status):
    assert door.request(path + door.query, body).status == status
    texts = {kind for kind, message in KINDS.items() if str in message.__annotations__.values()}
    assert texts == {"check", "give"}


def test_text_that_names_a_file_an_environment_or_python_is_only_bad_advice(watch, tmp_path):
    rules, code, ran = tmp_path / "rules.advice", tmp_path / "code.py", tmp_path / "ran"
    rules.write_text("NEVER 0")
    code.write_text(f"open({str(ran)!r}, 'w')\ndef act(obs): return 0")
    agent = tutelage.Agent(Noise)
    client = watch(agent, steps=0)
    for text in (str(rules), f"{code}:act", "CartPole-v1", f"LET x = open({str(ran)!r}, 'w')"):
        assert client.ask("give", text=text)["mistakes"]
        assert client.ask("check", text=text, episode=1)["mistakes"]
    assert (agent.history, ran.exists()) == ((), False)


@pytest.mark.parametrize("limits", [{}, {"steps": 0}], ids=["training", "paused"])
def test_advice_shows_in_the_next_frame_and_is_saved_at_once(watch, tmp_path, limits):
    client = watch(tutelage.Agent(Noise), **limits)
    client.until(lambda survey: survey["training"] != bool(limits))
    frame = client.frame(client.ask("give", text="ban: NEVER 0")["next"])
    assert (frame["rules"], frame["choices"][0]["taken"]) == ([["ban", ["NEVER 0"]]], "1")
    shown = client.ask("survey", edition=1)["time"]
    client.until(lambda survey: survey["time"] > shown + 0.2)
    client.ask("survey", edition=1)
    assert [advice.text for advice in tutelage.load(tmp_path / "run").history] == ["ban: NEVER 0"]


def test_advice_that_stops_training_can_be_taken_back(watch):
    client = watch(tutelage.Agent(Noise))
    client.ask("give", text="risky: IF 1 / obs > 0 THEN 1 END")
    stopped = client.until(lambda survey: not survey["training"])
    assert "division by zero" in stopped["notice"]
    client.ask("give", text="FORGET risky")
    assert client.until(lambda survey: survey["steps"] > stopped["steps"])["notice"] is None


def test_verdicts_come_while_training_and_advice_go_on(watch):
    client = watch(tutelage.Agent(Noise, advice="call: IF obs == 1 THEN 1 ELSE 0 END"))
    before = client.ask("survey", edition=0)["steps"]
    client.ask("judge", on=True)
    client.ask("give", text="late: IF obs > 1 THEN 0 END")
    survey = client.until(lambda survey: survey["judged"])
    assert [use.get("verdict") for use in survey["usage"]] == ["helps", None]
    assert survey["usage"][0]["applied"] == survey["steps"] > before


def test_thousands_of_actions_and_names_fit_in_a_frame(watch):
    names = "".join(f"LET n{i} = obs + {i};" for i in range(1500))
    agent = tutelage.Agent(Noise, env_args={"actions": 2000}, advice=f"{names} NEVER 0")
    frame = watch(agent, steps=0).frame(1)
    (choice,) = frame["choices"]
    assert (len(choice["options"]), choice["more"]) == (12, 1988)
    assert choice["taken"] in dict(choice["options"])
    values = dict(frame["values"])
    assert values["n1499"] == values["obs"] + 1499


def test_a_continuous_action_shows_its_amount(watch):
    agent = tutelage.Agent("Pendulum-v1", advice="IF TRUE THEN torque = 0.37 END")
    (choice,) = watch(agent, steps=0).frame(1)["choices"]
    assert (choice["amount"], choice["range"]) == ("torque = 0.37", [-2, 2])


def test_a_plan_shows_its_stack(watch):
    plan = "(balance () :requires ((bind ?s (spin))) :means ((Left) (Right)))"
    frame = watch(tutelage.Agent("CartPole-v1", plan=plan), steps=0).frame(1)
    top, action = frame["stack"]
    assert (top["name"], top["bound"]) == ("balance", [["?s", dict(frame["values"])["spin"]]])
    assert {action["name"], action["passed"][0][0]} == {"Left", "Right"}
    assert frame["choices"][0]["taken"] == action["name"]


def test_two_tabs_share_their_frames_and_none_are_played_for_a_closed_one(watch):
    agent = tutelage.Agent(Noise)
    one = other = watch(agent)  # a tab is only its requests
    assert [one.frame(n) for n in (2, 3)] == [other.frame(n) for n in (2, 3)]
    steps = one.ask("survey", edition=0)["steps"]
    one.until(lambda survey: survey["steps"] > steps + 200)
    assert one.ask("look", after=0, until=0)["last"] == 3


def test_closed_and_stalled_clients_neither_stop_training_nor_grow_memory(watch, monkeypatch):
    monkeypatch.setattr(reel, "MOST_BYTES", 1_000_000)
    client = watch(tutelage.Agent(Noise), steps=0)
    look = json.dumps({"after": 0, "until": 10**9}).encode()
    head = f"POST /api/look{client.query} HTTP/1.1\r\nHost: localhost\r\n"
    request = f"{head}Content-Length: {len(look)}\r\n\r\n".encode() + look

    def connect(data):
        connection = socket.create_connection(("127.0.0.1", client.port))
        connection.sendall(data)
        return connection

    def memory_after(frames):
        end = client.ask("look", after=0, until=0)["last"] + frames
        while client.ask("look", after=end, until=end)["last"] < end:
            connect(request).close()
        for _ in range(3):  # so that the closed ones have had their turn
            client.ask("survey", edition=0)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    client.until(lambda survey: not survey["training"])
    tracemalloc.start()
    try:
        # One asks for hundreds of megabytes and reads none, and one never finishes asking.
        with connect(request * 300), connect(request[:-5]):
            settled = memory_after(200)
            assert memory_after(300) < settled + 2_500_000  # of frames that come to 15 MB
            client.ask("train", on=True)
            client.until(lambda survey: survey["steps"] > 100)
    finally:
        tracemalloc.stop()


def test_the_curve_keeps_its_size_and_its_extremes():
    episodes = np.zeros(100_000, [("step", np.int64), ("return", float)])
    episodes["step"] = episodes["return"] = 7 * np.arange(1, len(episodes) + 1)
    curve = Curve()
    for part in np.array_split(episodes, 50):
        curve.add(part)
    steps, means, lows, highs = map(np.array, curve.columns())
    assert 128 <= len(steps) <= 256
    assert (lows[0], highs[-1], curve.episodes) == (7, 700_000, 100_000)
    assert np.all((lows <= means) & (means <= steps) & (steps <= highs))


def test_watch_refuses_a_port_in_use_and_flags_that_a_run_keeps(cli, door):
    assert "in use" in cli(f"watch CartPole-v1 --port {door.port}", status=2).err
    assert not Path("runs").exists()
    Path("run").mkdir()
    assert "keeps its own" in cli("watch run --seed 1", status=2).err
    assert "not a run" in cli("watch run", status=2).err
