"""The manual is whole, and stays short."""

import re

from support.paths import ROOT

README, INDEX = ROOT / "README.md", ROOT / "docs/internals/README.md"
USERS_PAGES = [README, *(ROOT / "docs").glob("*.md")]
INTERNALS = [*INDEX.parent.glob("*.md")]
MOST_WORDS = 20_000


def links_of(page):
    links = re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text())
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in links]


def anchors_of(page):
    headings = re.findall("^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in headings}


def test_links_lead_somewhere():
    broken = [
        (page.name, linked.name, anchor)
        for page in (*USERS_PAGES, *INTERNALS)
        for linked, anchor in links_of(page)
        if not linked.exists() or (anchor and anchor not in anchors_of(linked))
    ]
    assert broken == []


def test_every_page_is_listed():
    for index, pages in (README, USERS_PAGES), (INDEX, INTERNALS):
        assert set(pages) - {linked for linked, _ in links_of(index)} == {index}


def test_users_pages_are_short():
    assert sum(len(page.read_text().split()) for page in USERS_PAGES) < MOST_WORDS
