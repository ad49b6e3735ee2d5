"""The reference page is current and complete."""

import inspect
import re

import pytest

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


def test_every_link_leads_to_one_heading(page):
    prose = re.sub(r"```.*?```", "", page, flags=re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, flags=re.MULTILINE)
    anchors = [re.sub(r"[^\w-]", "", heading.lower().replace(" ", "-")) for heading in headings]
    assert len(set(anchors)) == len(anchors)
    assert set(re.findall(r"\]\(#(.*?)\)", prose)) <= set(anchors)


def test_examples_do_not_run_again_as_tests_of_the_page(page):
    assert "```python" in page
    assert ">>>" not in page
