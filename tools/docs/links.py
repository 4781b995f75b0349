#!/usr/bin/env python3
"""Checks that the manual points only at things that exist.

That covers its links, their anchors, the repository paths that it quotes, and the pages that source files name.
"""

import argparse
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

SOURCE_FOLDERS = ("api", "cmake", "emulator", "examples", "include", "libraries", "loader", "support", "tests", "tools")
SOURCE_SUFFIXES = (".c", ".cmake", ".cpp", ".cu", ".h", ".hpp", ".py", ".sh", ".txt")

CODE_BLOCK = re.compile(r"^```.*?^```", re.MULTILINE | re.DOTALL)
CODE_SPAN = re.compile(r"`[^`]*`")
HEADING = re.compile(r"^#+ (.*)$", re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)\)")
QUOTED_PATH = re.compile(rf"`((?:{'|'.join(SOURCE_FOLDERS)})/[\w./-]*)[` ]")
NAMED_PAGE = re.compile(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?")


def prose(page: Path) -> str:
    return CODE_BLOCK.sub("", page.read_text("utf-8"))


def anchors(page: Path) -> set[str]:
    """The anchors that GitHub gives to the page's headings."""
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in HEADING.findall(prose(page))}


def leads_somewhere(link: str, folder: Path, page: Path) -> bool:
    """A link's path is relative to `folder`. A bare anchor is looked for in `page`."""
    url = urlsplit(link)
    if url.scheme:
        return True
    target = folder / url.path if url.path else page
    return target.exists() and (not url.fragment or url.fragment in anchors(target))


def faults(root: Path) -> Iterator[str]:
    sources = sorted(path for folder in SOURCE_FOLDERS for path in (root / folder).rglob("*"))
    pages = [*root.glob("*.md"), *(root / "docs").glob("*.md"), *(path for path in sources if path.suffix == ".md")]
    if not pages:
        yield f"{root} has no manual"
    for page in pages:
        text = prose(page)
        for link in LINK.findall(CODE_SPAN.sub("", text)):
            if not leads_somewhere(link, page.parent, page):
                yield f"{page.relative_to(root)}: the link {link} is broken"
        for path in QUOTED_PATH.findall(text):
            if not (root / path).exists():
                yield f"{page.relative_to(root)}: {path} does not exist"
    for source in (path for path in sources if path.suffix in SOURCE_SUFFIXES):
        for link in NAMED_PAGE.findall(source.read_text("utf-8", errors="replace")):
            if not leads_somewhere(link, root, source):
                yield f"{source.relative_to(root)}: {link} does not exist"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, nargs="?", default=Path(__file__).parents[2])
    sys.exit("\n".join(faults(parser.parse_args().root.resolve())) or None)


if __name__ == "__main__":
    main()
