from pathlib import Path


def test_standard_output_is_a_file_that_plays_as_stated(cli):
    cli("train coin.py:Coin --advice wrong.advice --steps 1500 --out run")
    saved = {file: file.read_bytes() for file in Path("run").iterdir() if file.is_file()}
    result = cli("rules run --env coin.py:Coin --env-arg noisy=true --steps 2k")
    assert "miss: IF obs == 1 THEN 0 ELSE 1 END" in result.out
    assert "noise" not in result.out
    assert "on 100% of its steps" in result.err
    assert "Alone they score 10 ± 0" in result.err
    Path("better.advice").write_text(result.out, encoding="utf-8")
    assert cli("try coin.py:Coin --advice better.advice --json").json["mean"] == 10
    assert saved == {file: file.read_bytes() for file in saved}


def test_json_and_the_users_code(cli):
    cli("train coin.py:Coin --advice coin.py:call --steps 0 --out run")
    assert "--env coin.py:Coin --advice coin.py:call" in cli("rules run", status=2).err
    assert "gives no new advice" in cli("rules run --advice right.advice", status=2).err
    found = cli("rules run --env coin.py:Coin --advice coin.py:call --steps 1k --json").json
    assert [rule["status"] for rule in found["rules"]] == ["function", "new", "new"]
    assert found["match"] == 1
    assert found["alone"]["mean"] == found["original"]["mean"] == found["agent"]["mean"] == 10
    assert found["steps"] <= 1000
    assert found["rules"][1]["text"] in found["advice"]
