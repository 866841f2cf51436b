"""The examples in the README and the docs are run, so that they stay true."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
import typer
from samples import DATA

from selfplay.cli.main import app
from selfplay.training.recipe import Recipe

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "models" / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BUDGETS = {
    "train": ["--games", "200", "--set", "opponent="],
    "bench": ["--games", "2"],
    "analyze": ["--player", "club"],
}


def commands_in(page):
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL))
    found = re.findall(r"^(?:gammon|scripts/run) (.*)$", blocks, re.MULTILINE)
    return [shlex.split(line, comments=True) for line in found]


@pytest.mark.parametrize("page", [ROOT / "README.md", ROOT / "docs" / "python.md"], ids=lambda page: page.name)
def test_python_examples(page):
    text = re.sub("```.*", "", page.read_text(encoding="utf-8"))
    result = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(text, {}, page.name, None, 0))
    assert result.attempted
    assert not result.failed


@pytest.mark.usefixtures("gnubg")
def test_the_readmes_commands_run_on_a_tiny_budget(command):
    Path("match.mat").write_bytes((DATA / "match.mat").read_bytes())
    for name, *arguments in commands_in(ROOT / "README.md"):
        if "--minutes" in arguments:
            del arguments[arguments.index("--minutes") : arguments.index("--minutes") + 2]
        assert command(name, *arguments, *BUDGETS.get(name, [])).status == 0, (name, arguments)


def test_every_documented_command_parses_and_every_link_leads_somewhere():
    for page in PAGES:
        for name, *arguments in commands_in(page):
            typer.main.get_command(app).commands[name].make_context(name, arguments)
        for link in re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / link).exists(), (page, link)


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "training.md").read_text(encoding="utf-8")
    assert [key for key in Recipe().settings() if f"`{key}`" not in page] == []
