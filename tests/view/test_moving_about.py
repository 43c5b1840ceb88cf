"""Finding, sorting, addresses and keys, in real Chromium."""

from tests.view.pages import BIRDS, chosen_sentence, is_in_view, listed, shown_id, texts


def test_words_are_found_apart_and_however_they_are_typed(one_system, open_page):
    page = open_page(one_system)
    for query, marked in {
        "ISLAND ravens": ["Ravens", "island"],
        "warden's": ["warden’s"],
        "warden’s cafe": ["warden’s", "café"],
        '"rats left"': ["Rats left"],
    }.items():
        page.fill("#find", query)
        page.keyboard.press("Enter")
        assert (listed(page), shown_id(page)) == (["birds"], "birds")
        assert texts(page, "main .text mark") == marked
        assert is_in_view(page, "#documents mark")
    page.fill("#find", '"rats island" (')
    assert (listed(page), page.inner_text("#count")) == ([], "No document matches.")
    page.fill("#find", "299")
    page.keyboard.press("Enter")
    assert is_in_view(page, "#source mark")


def test_a_match_is_placed_right_after_characters_that_fold_to_more_or_fewer(page_of, open_page):
    source = "İ 😀 ﬁne… cafe\u0301 re\u00adopens; it's ΟΔΟΣ"
    page = open_page(page_of({"document": source, "summary": "So."}))
    page.fill("#find", "fine café reopens it’s οδος")
    assert texts(page, "#source mark") == ["ﬁne", "cafe\u0301", "re\u00adopens", "it's", "ΟΔΟΣ"]


def test_an_address_opens_the_document_with_that_id(page_of, open_page):
    ids = ["2", "1", "a/b c+d&é.txt", "100%", "2"]
    path = page_of(
        *({"id": id_, "document": BIRDS, "summary": f"No {n}."} for n, id_ in enumerate(ids))
    )
    page = open_page(path, address="#1")
    assert chosen_sentence(page) == "No 1."
    for number, address in enumerate([*ids[:-1], "2~2"]):
        page.goto(f"{path.as_uri()}#{address}")
        page.reload()
        assert chosen_sentence(page) == f"No {number}."
    page.click("#row-3")
    page.reload()
    assert chosen_sentence(page) == "No 2."


def test_an_unknown_address_gets_a_message(one_system, open_page):
    page = open_page(one_system, address="#nowhere")
    assert page.inner_text("#message").startswith("No document has the id “nowhere”")
    assert texts(page, ".sentence") == []
    page.keyboard.press("n")
    assert (shown_id(page), page.inner_text("#message")) == ("bridge", "")


def test_sorting_and_clearing_a_search_keep_the_document(two_systems, open_page):
    page = open_page(two_systems, address="#birds")
    for order, expected in {
        "Risk: beam": ["bridge", "birds", "calm"],
        "Risk: cpmi": ["calm", "bridge", "birds"],
        "Uncertainty": ["bridge", "birds", "calm"],
        "Input order": ["calm", "bridge", "birds"],
    }.items():
        page.select_option("#sort", label=order)
        assert (listed(page), shown_id(page)) == (expected, "birds")
    for query in ("council zzz", "council"):
        page.locator("#find").press_sequentially(query)
        page.fill("#find", "")
        assert (len(listed(page)), shown_id(page)) == (3, "birds")


def test_back_goes_to_the_document_before(one_system, open_page):
    page = open_page(one_system)
    page.click("#row-1")
    page.locator("#find").press_sequentially("ravens")
    page.keyboard.press("Enter")
    seen = [shown_id(page)]
    for step in (page.go_back, page.go_back, page.go_forward):
        step()
        seen.append(shown_id(page))
    assert seen == ["birds", "calm", "bridge", "calm"]
    assert (page.input_value("#find"), len(listed(page))) == ("", 3)


def test_one_named_key_reaches_the_next_flag(one_system, open_page):
    page = open_page(one_system)
    assert page.inner_text("#next-flag") == "Next flag N"
    seen = []
    for key in "nnnpp":
        page.keyboard.press(key)
        seen.append(chosen_sentence(page).split()[0])
        assert is_in_view(page, ".held")
    assert seen == ["Ravens", "Mice", "Bridge", "Mice", "Ravens"]


def test_the_keyboard_reaches_documents_sentences_and_help(one_system, open_page):
    page = open_page(one_system)
    for key in ("j", "j", "k", "/", "Enter", "ArrowDown"):
        page.keyboard.press(key)
    assert (shown_id(page), chosen_sentence(page)) == ("birds", "Puffins bred.")
    page.keyboard.press("ArrowDown")
    assert texts(page, ".held") == ["Rats left the island."]
    page.press("#documents", "End")
    assert shown_id(page) == "calm"
    page.keyboard.press("?")
    assert is_in_view(page, "#help-title")


def test_on_a_phone_the_list_opens_over_the_document(one_system, open_page):
    page = open_page(one_system, 390, 844)
    assert not page.is_visible("#documents")
    page.click("#open-list")
    page.click("#row-3")
    assert shown_id(page) == "birds"
    assert is_in_view(page, ".held")


def test_a_thousand_documents_are_drawn_one_at_a_time(write_system, make_page, open_page):
    source = "The ferry sailed. It rained."
    rows = [
        (f"d{n}", source, f"The ferry {'*sank' if n % 400 == 377 else 'sailed'}.")
        for n in range(1000)
    ]
    page = open_page(make_page(write_system("beam", rows)))
    assert page.inner_text("#count") == "1,000 of 1,000 documents"
    assert (shown_id(page), page.locator(".sentence").count()) == ("d377", 1)
    page.select_option("#sort", label="Input order")
    page.keyboard.press("n")
    assert shown_id(page) == "d777"
    assert is_in_view(page, "#row-778")
    page.fill("#find", "d42")
    assert listed(page) == ["d42", *(f"d42{digit}" for digit in range(10))]
