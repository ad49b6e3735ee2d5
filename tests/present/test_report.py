import html
import json
import os
import re
import shutil
import subprocess

import pytest

import betabern as bb
from betabern.present.report.page import write_report
from tests.present.reading import Page, svg_texts

MARKUP = "<script>alert('$1 & $2')</script>"


def test_the_page_has_the_commands_own_numbers(run, bci_path, fit, tmp_path):
    status, output = run("forecast", bci_path, "--more", 20, "--report", "a b.html", "--json")
    page, printed = Page(tmp_path / "a b.html"), json.loads(output)
    assert status == 0
    assert printed["summary"] in page.text
    row = printed["forecasts"][0]
    assert [str(row[key]) for key in ("more", "median", "low", "high", "total")] in page.rows
    goal = bb.plan(fit, features=230)
    ends = (f"{units:,.0f}" for units in (goal.median(), *goal.interval()))
    assert ["230 species", *ends, f"{goal.chance_never:.0%}"] in page.rows
    assert bb.backtest(fit.data).sentence() in page.text
    for words in (f"betabern {bb.__version__}", "--more 20 --report 'a b.html'", *fit.data.notes):
        assert words in page.text
    assert len(page.pictures) == 6
    assert all(address.startswith("data:") for address in page.addresses)
    assert not re.search(r"url\(|@import", page.text)


def test_counts_alone_give_all_but_the_backtest(tmp_path):
    data = bb.Incidence.from_counts([9, 7, 4, 3, 2, 2, 1, 1, 1, 1], n_units=10)
    write_report(bb.forecast(data, pool_size=12), tmp_path / "out.html", level=0.8)
    page = Page(tmp_path / "out.html")
    assert "There is no backtest. These data hold only a count" in page.text
    assert "at most 12 features" in page.text
    assert ["15 features", "never", "never", "never", "100%"] in page.rows
    assert "80% interval" in svg_texts(page.pictures[0])


def test_groups_and_their_names_stay_text(run, tmp_path):
    rows = [f"{MARKUP},{unit},{name}" for unit in range(5) for name in ("oak", f"rare{unit}")]
    (tmp_path / "<b>.csv").write_text("\n".join(["site,plot,species", *rows, "<i>lone,9,oak"]))
    assert run("forecast", "<b>.csv", "--by", "site", "--report", "out.html")[0] == 0
    page = Page(tmp_path / "out.html")
    assert not page.tags & {"script", "b", "i"}
    for words in (f"Group {MARKUP}", "<i>lone: too little to fit", "<b>.csv: 2 groups"):
        assert words in page.text
    assert any(text.startswith("<script>alert('$1 & $") for text in svg_texts(page.pictures[0]))


# Shows the report in frames of two widths, and writes down what the browser made of it.
PROBE = """<iframe src="out.html" width="360"></iframe><iframe src="out.html" width="1280"></iframe>
<pre></pre><script>onload = () => {
  document.querySelector("pre").textContent = JSON.stringify([0, 1].map(at => {
    const view = frames[at], page = view.document, root = page.documentElement;
    return {
      text: page.body.innerText,
      overflow: root.scrollWidth - root.clientWidth,
      scales: [...page.images].map(image => image.width / image.naturalWidth),
      requests: view.performance.getEntriesByType("resource").map(entry => entry.name),
      scripts: page.scripts.length,
    };
  }));
}</script>"""


@pytest.mark.heavy
@pytest.mark.parametrize("grouped", [False, True])
def test_the_page_in_chromium(grouped, bci, fit, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("chromium is not on the PATH")
    groups = {MARKUP: bci.take(range(25)), "東京" + "x" * 200: bci.take(range(25, 50))}
    result = bb.forecast_groups(groups) if grouped else fit
    write_report(result, tmp_path / "out.html", title=MARKUP, command="betabern " + "y" * 300)
    (tmp_path / "probe.html").write_text(PROBE)
    flags = [
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--allow-file-access-from-files", f"--user-data-dir={tmp_path / 'profile'}"),
        *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
    ]
    command = [chromium, *flags, "--dump-dom", (tmp_path / "probe.html").as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    phone, desktop = json.loads(html.unescape(re.search("<pre>(.*?)</pre>", dom, re.DOTALL)[1]))
    for view in (phone, desktop):
        assert MARKUP in view["text"]
        assert "In 50 more plots" in view["text"]
        assert (view["overflow"], view["requests"], view["scripts"]) == (0, [], 0)
        # Every picture loaded, near the size that its text was set for.
        assert len(view["scales"]) == (8 if grouped else 3)
        assert all(0.8 < scale < 1.2 for scale in view["scales"])
