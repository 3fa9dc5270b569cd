"""The source keeps to docs/architecture.md."""

import ast
import re
from pathlib import Path

import pytest

from tutelage import jit

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "src" / "tutelage"
PARTS = {path.stem for path in PACKAGE.iterdir() if re.fullmatch(r"[a-z]\w*(\.py)?", path.name)}
SECTION = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8").split("\n## ")[1]
TABLE = {
    name: set(re.findall(r"`(\w+)`", imports))
    for name, imports in re.findall(r"^\| `(\w+)` \|.*\|(.*)\|$", SECTION, re.MULTILINE)
}
SHARED = set(re.findall(r"`(\w+)`", SECTION.partition("Any of them may use")[2]))


def imported_by(part):
    """The other parts of the package that it imports, inside functions too."""
    found = set()
    for file in [*PACKAGE.glob(f"{part}.py"), *PACKAGE.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.ImportFrom):
                assert not node.level, (
                    f"{file} has a relative import, which the cache cannot follow"
                )
                found |= {f"{node.module}.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.Import):
                found |= {alias.name for alias in node.names}
    inner = {f"{name}.".split(".")[1] for name in found if name.partition(".")[0] == "tutelage"}
    return {name if name in PARTS else "agent" for name in inner} - {part}  # the public names


def test_every_part_is_listed():
    assert TABLE.keys() | SHARED == PARTS


@pytest.mark.parametrize("package", TABLE)
def test_a_package_imports_what_the_table_says_and_only_from_above(package):
    assert imported_by(package) - SHARED == TABLE[package]
    assert TABLE[package] <= set(list(TABLE)[: list(TABLE).index(package)])


@pytest.mark.parametrize("module", sorted(SHARED))
def test_shared_modules_import_no_package(module):
    assert imported_by(module) <= SHARED


@pytest.mark.parametrize("package", ["runs", "agent", "live", "sb3", "cli"])
def test_no_kernel_is_written_in(package):
    assert not imported_by(package) & {"jit", "linking"}


@pytest.mark.parametrize(
    ("edited", "recompiles"),
    [("learners/products.py", True), ("handles.py", True), ("language/book.py", False)],
)
def test_an_edit_recompiles_just_the_kernels_that_it_could_affect(monkeypatch, edited, recompiles):
    source, read = jit._PACKAGE / "learners/guided/acting.py", Path.read_bytes
    before = jit._fingerprint(source)
    monkeypatch.setattr(Path, "read_bytes", lambda p: read(p) + b"#" * p.match(edited))
    assert (jit._fingerprint(source) != before) == recompiles
