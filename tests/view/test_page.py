"""The page in real Chromium."""

import pytest

FILLER = " ".join(f"Nothing happened in week {week}." for week in range(300))
BRIDGE = (
    f"The council met on Monday.\n{FILLER}\nRepairs to the bridge will cost £2m. Work starts soon."
)
BEAM = [
    ("calm", "Cats sleep all day.", "Cats sleep."),
    ("bridge", BRIDGE, "Bridge re+pairs will cost *£9m *overall, the council said."),
    ("birds", "Puffins bred. Rats left.", "*Ravens bred."),
]
CPMI = [
    ("calm", "Cats sleep all day.", "Cats *dance."),
    ("bridge", BRIDGE, "Bridge re+pairs will cost £2m, the council said."),
    ("birds", "Puffins bred. Rats left.", "Puffins bred."),
]
HOSTILE = [
    "</script><script>alert(1)</script>",
    "<!--<script>",
    '"><img src=x onerror=alert(2)>',
    "</title></style><svg onload=alert(3)>",
    "{{ 7 * 7 }} {% raw %} ${alert(4)} `",
    "=cmd|' /C calc'!A0 </s> <pad> &amp; &#x3c;b&#x3e;",
    "__proto__ \\u003c \\",
    "\u202egnirts שלום 東京 😀 e\u0301",
    "W" * 500,
]


@pytest.fixture
def two_systems(write_system, make_page):
    return make_page(write_system("beam", BEAM), write_system("cpmi", CPMI))


def listed(page):
    return page.locator("#documents b").all_text_contents()


def shown_id(page):
    return page.locator("#source .heading .quiet").text_content()


def details(page):
    rows = page.locator("#tooltip tr").all()
    return {row.locator("th").text_content(): row.locator("td").all_text_contents() for row in rows}


def overflows(page):
    return page.evaluate(
        "[document.documentElement, ...document.querySelectorAll('.card, #summaries, #documents')]"
        ".some((node) => node.scrollWidth > node.clientWidth)"
    )


def test_documents_sort_by_risk_and_can_be_searched(two_systems, open_page):
    page = open_page(two_systems)
    assert listed(page) == ["calm", "birds", "bridge"]
    assert page.locator("#documents .figure").all_text_contents() == ["90%", "90%", "90%"]
    for order, expected in {
        "Risk: beam": ["birds", "bridge", "calm"],
        "Mean entropy": ["bridge", "calm", "birds"],
        "Input order": ["calm", "bridge", "birds"],
    }.items():
        page.select_option("#sort", label=order)
        assert (listed(page), shown_id(page)) == (expected, expected[0])
    page.fill("#find", "RATS")
    assert (listed(page), shown_id(page)) == (["birds"], "birds")
    page.fill("#find", "no such words")
    assert page.inner_text("#summaries") == "No document matches."
    page.fill("#find", "")
    page.click("#row-2")
    page.reload()
    assert shown_id(page) == "bridge"


def test_differences_flags_and_details_are_shown_beside_the_source(two_systems, open_page):
    page = open_page(two_systems)
    page.click("#row-2")
    beam, cpmi = page.locator(".summary").all()
    assert beam.locator(".differs").all_text_contents() == ["£9m", "overall,"]
    assert cpmi.locator(".differs").all_text_contents() == ["£2m,"]
    assert page.locator(".summary .flagged").all_text_contents() == ["£9m", "overall,"]
    assert page.locator(".flags bdi").all_text_contents() == [
        "£9m overall,",
        "Repairs to the bridge will cost £2m.",
    ]
    source = page.locator("#source").bounding_box()
    assert source["x"] + source["width"] <= beam.bounding_box()["x"]

    beam.get_by_text("pairs").hover()
    assert details(page) == {
        "Token": ["pairs"],
        "Entropy": ["1.00"],
        "Gate": ["shut"],
        "log p": ["-2.25"],
        "Score": ["-2.00"],
        "Word unsupported": ["0%"],
    }
    beam.get_by_text("£9m").hover()
    assert (details(page)["Gate"], details(page)["Word unsupported"]) == (["open"], ["90%"])
    nearest = page.locator("#source .nearest")
    assert nearest.text_content() == "Repairs to the bridge will cost £2m."
    assert source["y"] < nearest.bounding_box()["y"] < source["y"] + source["height"]
    page.mouse.move(0, 0)
    assert not page.is_visible("#tooltip")


def test_the_keyboard_reaches_everything(two_systems, open_page):
    page = open_page(two_systems)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return page.evaluate("document.activeElement.id || document.activeElement.textContent")

    assert [press("Tab") for _ in range(3)] == ["sort", "find", "documents"]
    press("ArrowDown", "ArrowDown", "ArrowDown")
    assert shown_id(page) == "bridge"
    assert press("Tab") == "Bridge"
    assert press("ArrowLeft", "ArrowRight", "ArrowRight") == "pairs"
    assert details(page)["Entropy"] == ["1.00"]
    assert press("Tab", "End") == "said."
    assert press("Shift+Tab") == "pairs"
    assert page.is_visible("#tooltip")
    press("Escape")
    assert not page.is_visible("#tooltip")
    assert press("Tab", "Tab") == "source"


def test_a_phone_needs_no_sideways_scrolling(two_systems, open_page):
    page = open_page(two_systems, width=320, height=568)
    page.click("#row-2")
    assert not overflows(page)
    for token in page.locator(".summary .token").all()[:10]:
        token.focus()
        box = page.locator("#tooltip").bounding_box()
        assert 0 <= box["x"] <= 320 - box["width"]
        assert 0 <= box["y"] <= 568 - box["height"]


@pytest.mark.parametrize("width", [1280, 320])
def test_hostile_text_stays_text(write_system, make_page, open_page, width):
    everything = " ".join(HOSTILE)
    rows = [(text, text, f"*{text}".replace(" * ", " ** ")) for text in HOSTILE]
    system = write_system("x", rows, reference=everything, settings={"model": everything})
    name = "<img src=x onerror=alert(5)>"
    page = open_page(make_page(system, options=["--title", everything, "--names", name]), width)
    assert page.title() == page.text_content("h1") == everything
    for number, text in enumerate(HOSTILE, start=1):
        page.click(f"#row-{number}")
        page.locator(".token").first.focus()
        assert shown_id(page) == text
        assert page.text_content("#source .text").strip() == text
        assert page.text_content(".summary").strip() == text
        assert details(page)["Token"][0] == text.split()[0]
        assert page.locator("#summaries h2").all_text_contents() == [name, "Reference"]
        assert page.locator("img, svg").count() == 0
        assert not overflows(page)
    assert page.locator("script").count() == 2


def test_odd_records_are_shown_as_they_are(write_system, make_page, open_page):
    split_character = write_system(
        "split",
        [("1", "", "£5")],
        tokens=["Â", "£", "5", "</s>"],
        entropy=[1, 2, 3, 4],
        logprob=[-1, -2, float("-inf"), -4],
        gated=[],
        score=[],
        rank=[1, 20, 300, 1],
        truncated=True,
    )
    no_trace = dict.fromkeys(("tokens", "entropy", "logprob", "gated", "score"), ())
    plain = write_system("plain", [("1", "", "*Five pounds")], **no_trace)
    page = open_page(make_page(split_character, plain, write_system("empty", [("1", "", "")])))
    assert page.locator(".token").all_text_contents() == ["£", "5", "Five", "pounds"]
    page.locator(".token").nth(0).hover()
    assert (details(page)["Entropy"], details(page)["Rank"]) == (["1.00", "2.00"], ["1", "20"])
    page.locator(".token").nth(1).hover()
    assert details(page)["log p"] == ["-inf"]
    for message in ("source was cut", "No source sentence shares a word", "summary is empty"):
        assert message in page.inner_text("#summaries")


def test_without_a_detector_entropy_orders_the_documents(
    write_system, run_cpmi, open_page, tmp_path
):
    result = run_cpmi("view", str(write_system("beam", BEAM)[0]), "--no-detector")
    (tmp_path / "plain.html").write_text(result.out, encoding="utf-8")
    page = open_page(tmp_path / "plain.html")
    assert page.locator("#sort option").all_text_contents() == ["Mean entropy", "Input order"]
    assert shown_id(page) == "bridge"
    assert page.locator(".flagged").count() == 0


def test_a_thousand_documents_are_drawn_one_at_a_time(write_system, make_page, open_page):
    source = " ".join(f"The ferry sailed {count} times that week." for count in range(20))
    rows = [
        (f"d{number}", source, "ferry " * 20 + "*sank " * (30 if number == 777 else number % 20))
        for number in range(1000)
    ]
    page = open_page(make_page(write_system("beam", rows), write_system("cpmi", rows)))
    assert page.inner_text("#count") == "1,000 of 1,000 shown"
    assert shown_id(page) == "d777"
    assert page.locator(".token").count() == 2 * 50
    assert page.locator("*").count() < 5000
    page.select_option("#sort", label="Input order")
    page.press("#documents", "End")
    assert shown_id(page) == "d999"
    assert 0 < page.locator("#row-1000").bounding_box()["y"] < 720
    page.fill("#find", "d42")
    assert listed(page) == ["d42", *(f"d42{digit}" for digit in range(10))]
