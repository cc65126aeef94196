# SPDX-License-Identifier: GPL-2.0-only
"""The manual's links lead somewhere, and its pages have the flags that the command has."""
import re
from pathlib import Path

import cli_case

TOP = Path(__file__).parents[2]
MAN = TOP / "user/man"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def flags(text):
    return set(re.findall(r"(?<![\w-])--?[a-zA-Z][a-z-]*", text))


def described(page):
    """The flags that head the paragraphs of a manual page."""
    return flags(" ".join(re.findall(r"^(\*-.*)\n\t", page.read_text(), re.M)))


class Manual(cli_case.FolderCase):
    def test_links(self):
        for page in [TOP / "README.md", *TOP.glob("docs/*.md")]:
            for path, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    target = page.parent / path if path else page
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))
        for page in MAN.glob("*.scd"):
            for name in re.findall(r"_([a-z-]+\.md)_", page.read_text()):
                self.assertTrue((TOP / "docs" / name).exists(), f"{page.name} names {name}")

    def test_flags(self):
        anywhere = set().union(*map(described, MAN.glob("*.1.scd")))
        for page in MAN.glob("taskpmu-*.1.scd"):
            command = page.name.removeprefix("taskpmu-").removesuffix(".1.scd")
            with self.subTest(command):
                lines = re.findall(r"^ {2,6}((?:-\w, )?--[a-z-]+)", self.taskpmu("help", command),
                                   re.M)
                offered = flags(" ".join(lines))
                self.assertEqual(described(page) - offered, set(), "only in the page")
                self.assertEqual(offered - anywhere, {"-h", "--help"}, "in no page")
