"""The reference page is current and complete."""

import inspect
import re

import pytest
import typer

from betabern.cli.app import COMMANDS, app
from docs import make_reference as reference


@pytest.fixture(scope="module")
def page():
    return reference.page()


def test_the_page_is_current(page):
    current = reference.PAGE.read_text(encoding="utf-8") == page
    assert current, "docs/reference.md is stale. Run: python docs/make_reference.py"


def test_every_public_name_has_a_docstring():
    things = list(reference.result_types().items())
    for module in reference.MODULES.values():
        things += reference.exports(module).items()
    things += [
        (f"{owner}.{name}", member)
        for owner, cls in things
        if inspect.isclass(cls)
        for name, member in reference.members(cls).items()
    ]
    assert {"forecast", "Prediction.ppf", "BooleanIBP.fit", "traces"} <= dict(things).keys()
    assert [name for name, thing in things if not reference.docstring(thing)] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_lists_the_options_that_it_takes(page, name):
    entry = page.partition(f"### betabern {name}\n")[2].partition("\n### ")[0]
    listed = {flag for usage in re.findall(r"`(--[\w/-]+)", entry) for flag in usage.split("/")}
    parameters = typer.main.get_command(app).commands[name].params
    flags = {flag for each in parameters for flag in (*each.opts, *each.secondary_opts)}
    assert listed == {flag for flag in flags if flag.startswith("--")}


def test_every_link_leads_to_one_heading(page):
    prose = re.sub(r"```.*?```", "", page, flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, flags=re.MULTILINE)
    anchors = [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
    assert len(set(anchors)) == len(anchors)
    assert set(re.findall(r"\]\(#(.*?)\)", prose)) <= set(anchors)


def test_examples_do_not_run_again_as_tests_of_the_page(page):
    assert "```python" in page
    assert ">>>" not in page
