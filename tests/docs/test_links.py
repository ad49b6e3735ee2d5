"""Every relative link in the Markdown leads to a file, and to a heading if it names one."""

import re
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    [*ROOT.glob("*.md")]
    + [
        page
        for folder in ("docs", "examples", "benchmarks")
        for page in (ROOT / folder).rglob("*.md")
    ]
)


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The headings as GitHub spells them in an address."""
    parts = tokens(page)
    titles = [parts[at + 1].content for at, part in enumerate(parts) if part.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    inline = [child for part in tokens(page) for child in part.children or ()]
    links = [link for child in inline if (link := child.attrGet("href") or child.attrGet("src"))]
    for link in (link for link in links if ":" not in link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_resolve(page):
    assert not list(broken_links(page))


def test_a_missing_file_or_heading_is_found(tmp_path):
    page = tmp_path / "a.md"
    page.write_text("# Why `x`?\n[a](#why-x) [b](a.md#how) ![c](c.png) `[d](d.md)`\n")
    assert list(broken_links(page)) == ["a.md#how", "c.png"]
