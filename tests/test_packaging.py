import zipfile
from pathlib import Path

from hatchling.builders.wheel import WheelBuilder

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_the_grammar_the_shipped_names_and_the_page(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        packed = set(archive.namelist())
    source = ROOT / "src"
    for pattern in ("*.lark", "*.advice", "*.plan", "py.typed", "*.html", "*.css", "*.js", "*.txt"):
        files = {file.relative_to(source).as_posix() for file in source.rglob(pattern)}
        assert files
        assert files <= packed
