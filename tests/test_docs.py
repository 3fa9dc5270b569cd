"""Run the examples in the README and the docs, each page from top to bottom in an empty folder.

| Fence | What is done |
|---|---|
| python | Run, sharing its variables with the page's other Python. |
| console | Each `$ tutelage …` line is run. It may end with `# exits with 2`. |
| advice ENV, plan ENV | Checked for errors against that environment. |

A fence that ends with `title="name"` is first written to that file; Python so titled is not run.
"""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import tutelage

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def links(page):
    inline = [child for token in tokens(page) for child in token.children or ()]
    targets = [child.attrGet("href") or child.attrGet("src") for child in inline]
    return [target.partition("#")[0] for target in targets if target and "://" not in target]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, cli):
    for folder in ("benchmarks", "examples"):
        Path(folder).symlink_to(ROOT / folder)
    variables = {"__name__": "__main__"}
    for fence in (token for token in tokens(page) if token.type == "fence"):
        head, _, title = fence.info.partition(" title=")
        language, _, env = head.partition(" ")
        if title:
            Path(title.strip('"')).write_text(fence.content, encoding="utf-8")
        if language == "python" and not title:
            padded = "\n" * (fence.map[0] + 1) + fence.content
            exec(compile(padded, page, "exec"), variables)
        elif language in ("advice", "plan"):
            assert env, f"{page.name}:{fence.map[0] + 1} should name its environment"
            tutelage.Agent(env, **{language: fence.content})
        elif language == "console":
            for line in re.findall(r"^\$ tutelage (.*)", fence.content.replace("\\\n", ""), re.M):
                command, _, file = line.partition(" > ")
                expected = re.search(r"# exits with (\d+)", line)
                result = cli(command, status=int(expected[1]) if expected else 0)
                if file:
                    Path(file.split()[0]).write_text(result.out, encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    assert [link for link in links(page) if not (page.parent / link).exists()] == []


def test_the_readme_lists_every_page():
    assert {ROOT / link for link in links(PAGES[0])} >= set(PAGES[1:])
