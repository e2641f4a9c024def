import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

CHECKOUT = Path(__file__).parents[1]
DOCS = sorted(CHECKOUT.glob("docs/**/*.md"))
PAGES = [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("labels/*.md"), *DOCS]


def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def relative_links(page):
    """Each link and picture of the page, as the path that it leads to and its anchor."""
    for block in tokens(page):
        for token in block.children or []:
            address = token.attrGet("href") or token.attrGet("src")
            if address and not (url := urlsplit(address)).scheme:
                target = page.parent / unquote(url.path) if url.path else page
                yield target.resolve(), url.fragment


def anchors(page):
    """The anchors that GitHub gives to the page's headings."""
    parsed = tokens(page)
    headings = (parsed[i + 1] for i, token in enumerate(parsed) if token.type == "heading_open")
    titles = ("".join(part.content for part in heading.children) for heading in headings)
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", sorted(PAGES), ids=lambda page: str(page.relative_to(CHECKOUT)))
def test_every_link_leads_to_a_file_and_a_heading(page):
    broken = [
        f"{target}#{anchor}"
        for target, anchor in relative_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert broken == []
