"""The README and the docs, against the product."""

import os
import re
import shlex
import shutil
import subprocess

import pytest

from tests.servers import ROOT, TREESERVE, Server, environment

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PRELUDE = f"""
set -euo pipefail
curl() {{ command curl --no-progress-meter --fail-with-body --noproxy '*' "$@"; }}
treeserve() {{ {shlex.join(TREESERVE)} "$@"; }}
"""


def examples(page):
    return "".join(re.findall(r"^```sh\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL))


@pytest.mark.parametrize("page", [*filter(examples, PAGES)], ids=lambda page: page.name)
def test_the_shell_examples_run_in_order(page, tmp_path):
    help_text = shutil.which("curl") and subprocess.check_output(["curl", "--help", "all"])
    if not help_text or b"--json" not in help_text:
        pytest.skip("The examples need curl 7.82 or later.")
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    with Server(tmp_path / "store", workers=1) as server:
        script = examples(page).replace("localhost:8000", server.url.removeprefix("http://"))
        done = subprocess.run(
            ["bash", "-c", PRELUDE + script],
            cwd=tmp_path,
            env=environment(store=tmp_path / "store") | {"PYTHONPATH": os.fspath(ROOT)},
            capture_output=True,
        )
    assert done.returncode == 0, (done.stderr[-1000:], done.stdout[-1000:])


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
