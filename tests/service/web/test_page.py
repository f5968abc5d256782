"""The page, in a real browser against a real server."""

import csv
import json
import re
import shutil
import subprocess
import threading
from pathlib import Path

import numpy as np
import pytest
import requests
from playwright.sync_api import expect
from werkzeug.serving import make_server

EXAMPLES = Path(__file__).parents[3] / "examples"
expect.set_options(timeout=30_000)


def train(site, model, data, **options):
    response = requests.post(f"{site}/train", data, params={"model": model, **options})
    assert response.status_code == 201, response.text
    return response.json()


def choose(page, file):
    if isinstance(file, str):
        file = {"name": "my; table.csv", "mimeType": "text/csv", "buffer": file.encode()}
    page.locator(".drop input").set_input_files(file)


def press(page, name):
    page.get_by_role("button", name=name).click()


def open_tab(page, name):
    page.locator(".tabs").get_by_role("link", name=name).click()
    expect(page.locator(".tabs [aria-current]")).to_have_text(name)


def download(page):
    with page.expect_download() as event:
        press(page, "Download")
    return Path(event.value.path()).read_text()


def test_the_whole_journey(page, site):
    addresses = []
    page.on("request", lambda request: addresses.append(request.url))
    page.goto(site)
    expect(page.get_by_text("None yet.")).to_be_visible()

    dropped = page.evaluate_handle(
        """text => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "homes.csv"));
            return transfer;
        }""",
        (EXAMPLES / "homes.csv").read_text(),
    )
    page.locator(".drop").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.get_by_role("row", name="listed")).to_contain_text("date")
    page.get_by_label("Column to predict").select_option("price")
    page.get_by_label("Use of bedrooms").select_option("ignore")
    page.get_by_text("More options").click()
    page.get_by_label("Max depth").fill("5")
    press(page, "Train")
    expect(page.get_by_role("treeitem").first).to_contain_text("All rows")
    first = requests.get(f"{site}/models/homes/versions/1").json()
    assert (first["options"]["max_depth"], first["options"]["ignore"]) == (5, ["bedrooms"])
    area = next(feature for feature in first["features"] if feature["name"] == "area")
    expect(page.locator(".bars")).to_contain_text(f"area{area['importance'] * 100:.3g}%")

    page.get_by_label("area").fill("120")
    page.get_by_label("district").select_option("Harbour")
    press(page, "Predict")
    row = dict.fromkeys(["built", "garden", "listed"]) | {"area": 120, "district": "Harbour"}
    asked = {"model": "homes", "row": row, "explain": True}
    answer = requests.post(f"{site}/predict", json=asked).json()
    expect(page.locator("output")).to_have_text(f"{answer['prediction']:,.0f}")
    expect(page.locator(".lit.leaf")).to_have_id(f"node-{answer['explanation']['leaf']}")
    expect(page.locator(".lit.leaf")).to_be_in_viewport()

    open_tab(page, "Accuracy")
    choose(page, EXAMPLES / "homes_new.csv")
    new_rows = (EXAMPLES / "homes_new.csv").read_bytes()
    metrics = requests.post(f"{site}/evaluate?model=homes", new_rows).json()["metrics"]
    expect(page.locator(".points circle")).to_have_count(200)
    expect(page.get_by_text(f"r = {metrics['correlation']:.3f}")).to_be_visible()

    open_tab(page, "Pruning")
    page.locator("circle.step").nth(2).click()
    press(page, "Prune to 3 leaves")
    expect(page.get_by_text("pruned from version 1")).to_be_visible()
    expect(page.locator(".node.leaf")).to_have_count(3)

    open_tab(page, "Score a file")
    choose(page, EXAMPLES / "homes_new.csv")
    scored = list(csv.DictReader(download(page).splitlines()))
    predictions = requests.post(f"{site}/predict?model=homes", new_rows).json()["predictions"]
    assert [float(row["prediction"]) for row in scored] == predictions
    assert "district" in scored[0]

    open_tab(page, "Versions")
    choose(page, EXAMPLES / "homes_new.csv")
    expect(page.get_by_role("row", name="Best")).to_contain_text("Version 1")
    expect(page.get_by_role("row", name="Worse")).to_contain_text("Version 2")
    for version in (2, 1):
        page.get_by_label("Points to").select_option(str(version))
        press(page, "Move alias")
        expect(page.get_by_role("row", name="production")).to_contain_text(f"Version {version}")
    assert requests.get(f"{site}/models/homes").json()["aliases"] == {"production": 1}

    open_tab(page, "Export")
    page.get_by_label("Format").select_option("sql")
    expect(page.locator(".excerpt")).to_contain_text("LATERAL")
    export = f"{site}/models/homes/versions/2/export?format=sql&dialect=postgresql"
    assert download(page) == requests.get(export).text
    assert all(address.removeprefix("blob:").startswith(site) for address in addresses)


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_names_stay_text_on_the_page_and_in_the_curl_command(page, site, tmp_path):
    markup, target = "<img src=x onerror=alert(1)>", "@it's; $(date)"
    table = f"{markup},{target}\n" + "<b>,<i>\n<u>,<s>\n" * 10
    page.goto(site)
    choose(page, table)
    page.get_by_label("Column to predict").select_option(target)
    command = page.locator(".curl pre").text_content()
    press(page, "Train")
    expect(page.locator(".node.leaf").first).to_contain_text(f"{markup}: <")
    page.locator(".try").get_by_label(markup).select_option("<u>")
    press(page, "Predict")
    expect(page.locator("output")).to_have_text("<s>")
    open_tab(page, "Accuracy")
    expect(page.locator(".confusion .right")).to_have_text(["10", "10"])
    expect(page.locator("main :is(img, b, i, u, s)")).to_have_count(0)

    (tmp_path / "my; table.csv").write_text(table)
    ran = subprocess.run(command, shell=True, cwd=tmp_path, capture_output=True, check=True)
    by_page = requests.get(f"{site}/models/my-table/versions/1").json()
    assert json.loads(ran.stdout)["digest"] == by_page["digest"]


def test_failures_say_why_and_can_be_put_right(page, site, complaints):
    page.goto(f"{site}/#/models/absent")
    expect(page.get_by_role("alert")).to_contain_text("absent")
    page.get_by_role("link", name="Train a model").click()
    choose(page, "a,b\n1,2\n3,4,5,6\n7,8\n")
    expect(page.get_by_role("alert")).to_contain_text("Line 3")
    assert [re.search(r"status of (\d+)", text)[1] for text in complaints] == ["404", "422"]
    complaints.clear()

    choose(page, "x,stars\n" + "".join(f"{row / 7},{row // 10}\n" for row in range(40)))
    page.get_by_label("Column to predict").select_option("stars")
    page.get_by_label("Model name").fill("stars")
    press(page, "Train")
    expect(page.get_by_role("alert")).to_contain_text("task")
    expect(page.get_by_label("Task")).to_have_attribute("aria-invalid", "true")
    page.get_by_label("Task").select_option("classification")
    page.get_by_text("More options").click()
    page.get_by_label("Alpha").fill("3")
    page.get_by_label("Algorithm").select_option("c45")
    page.get_by_label("Pruning").select_option("error_based")
    expect(page.get_by_label("Alpha")).to_be_hidden()
    press(page, "Train")
    expect(page.locator(".node.leaf")).to_have_count(4)
    press(page, "Predict")
    expect(page.get_by_text("A blend of 4 leaves")).to_be_visible()
    expect(page.locator(".lit.leaf")).to_have_count(4)


def test_a_large_tree_by_keyboard_and_mouse(page, site):
    rows = np.random.default_rng(0).normal(size=(2500, 3)).round(4)
    table = "a,b,y\n" + "".join(f"{a},{b},{a + b + noise / 9}\n" for a, b, noise in rows)
    train(site, "large", table, target="y", pruning="none", min_samples_leaf=1, max_leaves=2000)
    page.goto(f"{site}/#/models/large")
    selected, status = page.get_by_role("treeitem", selected=True), page.get_by_role("status")
    expect(selected).to_have_id("node-0")
    page.get_by_role("tree").focus()
    for key, node in [("ArrowRight", 1), ("ArrowDown", 2), ("ArrowRight", 5), ("ArrowLeft", 2)]:
        page.keyboard.press(key)
        expect(selected).to_have_id(f"node-{node}")
    page.keyboard.press("Enter")
    expect(selected).to_have_attribute("aria-expanded", "false")
    expect(page.locator("#node-5")).to_have_count(0)

    before = selected.bounding_box()
    page.mouse.move(before["x"] + 30, before["y"] + 10)
    page.mouse.down()
    page.mouse.move(before["x"] + 90, before["y"] + 10, steps=3)
    page.mouse.up()
    page.evaluate("new Promise(requestAnimationFrame)")
    assert selected.bounding_box()["x"] == pytest.approx(before["x"] + 60, abs=1)
    press(page, "Zoom in")
    page.evaluate("new Promise(requestAnimationFrame)")
    assert selected.bounding_box()["width"] == pytest.approx(before["width"] * 1.5, abs=1)

    press(page, "Unfold all")
    expect(status).to_contain_text("2,000 leaves ·")
    page.locator("canvas").click()
    expect(selected).to_be_in_viewport()
    assert page.get_by_role("treeitem").count() < 100


def test_a_narrow_dark_screen(page, site):
    train(site, "churn", (EXAMPLES / "churn.csv").read_bytes(), target="churned")
    page.set_viewport_size({"width": 360, "height": 740})
    page.emulate_media(color_scheme="dark")
    page.goto(f"{site}/#/models/churn")
    expect(page.locator("body")).to_have_css("background-color", "rgb(16, 21, 19)")
    for name in ("Tree", "Accuracy", "Pruning", "Score a file", "Versions", "Export"):
        open_tab(page, name)
        expect(page.locator("[aria-busy]")).to_have_count(0)
        assert page.evaluate("document.documentElement.scrollWidth") == 360, name


def test_the_key_is_asked_for_until_it_is_right(page, make_client, complaints):
    server = make_server("127.0.0.1", 0, make_client(api_key="right").application, threaded=True)
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    try:
        page.goto(f"http://127.0.0.1:{server.port}")
        page.get_by_label("Key", exact=True).fill("wrong")
        page.keyboard.press("Enter")
        expect(page.get_by_role("dialog")).to_contain_text("not one of this server's")
        assert "401" in complaints.pop()
        page.get_by_label("Key", exact=True).fill("right")
        page.keyboard.press("Enter")
        expect(page.get_by_text("None yet.")).to_be_visible()
        page.reload()
        choose(page, EXAMPLES / "churn.csv")
        page.get_by_label("Column to predict").select_option("churned")
        expect(page.locator(".curl pre")).to_contain_text("Bearer $TREESERVE_API_KEY")
    finally:
        server.shutdown()


def test_the_policy_allows_nothing_inline_or_from_elsewhere(client):
    policy = client.get("/").headers["Content-Security-Policy"]
    assert set(re.findall(r" ([^ ;]+)(?:;|$)", policy)) == {"'none'", "'self'", "'script'"}
    assert "unsafe" not in policy
    assert client.get("/web/app.js").mimetype == "text/javascript"
