"""Web pages, each with the Markdown of what a browser shows for it."""

STORY = "The council closed the old bridge after a storm, and repairs will take a year."

CASES = {
    "superscripts and subscripts": (
        "<p>10<sup>5</sup>, 10<sup>&minus;3</sup>, H<sub>2</sub>O, 5<sup>1,2</sup>, x<sub>b</sub>"
        " on the 4<sup>th</sup>",
        "10⁵, 10⁻³, H₂O, 5^(1,2), x_(b) on the 4th",
    ),
    "note marks": (
        '<p>It housed 48<sup><a href="#n">2</a></sup> for $750<span style="vertical-align: super">'
        "3</span>.<sup>[4]</sup><aside role=doc-footnote id=n><sup>2</sup> In March.</aside>",
        "It housed 48² for $750³.[4]\n\n² In March.",
    ),
    "a note as LibreOffice saves it": ("<p><a class=sdfootnotesym>1</a>500 came.", "¹500 came."),
    "struck text": (
        "<p>It <s>may not</s> may sublet for <del>1</del><ins>2</ins>00<strike>0</strike>"
        '<span style="text-decoration: red line-through">9</span>.',
        "It may sublet for 200.",
    ),
    "hidden text": (
        '<p>Sold.<span hidden>a</span><span style="DISPLAY : none">b</span><template>c</template>'
        '<span style="visibility: hidden">d<b style="visibility: visible"> Paid.</b></span>',
        "Sold. Paid.",
    ),
    "the page's style sheet": (
        "<style>.was {text-decoration: line-through} p .n {vertical-align: super} .off {display:"
        " none} #on {display: inline} .row {display: block} @media print {p {display: none}}"
        "</style><p><span class=was>$5</span>$48<span class=n>2</span><span class=off>9</span>"
        "<span class=off id=on> now</span><span class=row>7</span>",
        "$48² now\n\n7",
    ),
    "boxes side by side": (
        '<p style="display: flex"><span>12</span><span>34</span></p><button>5</button><button>6'
        "</button> <b style='display: inline-flex'><i>7</i><i>8</i></b>",
        "12\n\n34\n\n5 6 7 8",
    ),
    "a page behind a dialog": (
        f'<div aria-hidden="true"><p>{STORY}</div><dialog open>Closed today.</dialog>'
        "<dialog>Not shown.</dialog>",
        f"{STORY}\n\nClosed today.",
    ),
    "questions on buttons": (
        "<button aria-expanded=false>Can I get a refund?</button><div>No.</div>"
        "<button aria-expanded=false aria-controls=a>Can I exchange it?</button>"
        "<div id=a hidden>Yes.</div>",
        "Can I get a refund?\n\nNo.\n\nCan I exchange it?\n\nYes.",
    ),
    "details": (
        "<details><summary>Is it open?</summary>Until 5.</details>",
        "Is it open?\n\nUntil 5.",
    ),
    "captions and descriptions": (
        '<figure><img src=a.png alt="The pier"><img src=b.png alt=""><figcaption>In 1920'
        "</figcaption></figure><table><caption>Fares</caption><tr><th>a<th>b<tr><td>1<td>2</table>",
        "(Picture: The pier)\n\nIn 1920\n\nFares\n\n| a | b |\n| --- | --- |\n| 1 | 2 |",
    ),
    "a form": (
        "<p><input type=checkbox checked>Yes <input type=radio>No, pay <input value=40> in "
        "<select><option>May<option selected>June</select><input type=hidden value=9>"
        "<input type=password value=8> <textarea>by post</textarea>",
        "☒ Yes ☐ No, pay 40 in June by post",
    ),
    "equations": (
        "<p>Each gets <math><mn>2</mn><mfrac><mn>1</mn><mn>3</mn></mfrac></math> of <math>"
        "<semantics><msup><mn>10</mn><mn>5</mn></msup><annotation>10^5</annotation></semantics>"
        "</math>.",
        "Each gets 2 1/3 of 10⁵.",
    ),
    "numbers of lists": (
        "<ol start=4><li>a<li hidden>x<li value=9>b<li>c</ol><p>Then:<ol reversed><li>d<li>e</ol>",
        "4. a\n9. b\n10. c\n\nThen:\n\n2. d\n1. e",
    ),
    "letters of lists": (
        '<ol><li>Term<ol type=a><li>notice<li><p>sale<ol style="list-style: upper-roman" start=4>'
        "<li>whole</ol></ol><li><p>Rent<p>It is due.</ol>",
        "1. Term\n   - a. notice\n   - b. sale\n     - IV. whole\n2. Rent\n\n   It is due.",
    ),
    "empty cells": (
        "<table><tr><th>Item<th>Income<th>Spending<tr><td>Hall<td><td>450<tr><td>Teas</table>",
        "| Item | Income | Spending |\n| --- | --- | --- |\n| Hall | | 450 |\n| Teas | | |",
    ),
    "merged cells": (
        "<table><tr><th rowspan=2>Town<th colspan=2>Fare<tr><th>Child<th>Adult"
        "<tr><td rowspan=2>Ayr<td>1<td>2<tr><td colspan=2>3</table>",
        "| Town | Fare Child | Fare Adult |\n| --- | --- | --- |\n| Ayr | 1 | 2 |\n| Ayr | 3 | 3 |",
    ),
    "a table in a cell": (
        "<table><tr><th>Town<th>Fare<tr><td>Ayr<td>1<br>2<tr><td>Oban<td><table><tr><td>Child<td>3"
        "<tr><td>Adult<td>4</table></table>",
        "| Town | Fare |\n| --- | --- |\n| Ayr | 1; 2 |\n| Oban | Child, 3; Adult, 4 |",
    ),
    "a table that lays out the page": (
        f"<table><tr><td><h1>Bridge</h1><p>{STORY}<td>Rain<tr><td>a<td>b</table>",
        f"# Bridge\n\n{STORY}\n\nRain\n\na\n\nb",
    ),
    "tags that are not closed in order": (
        "<p>It is <s>not <b>at all</s> open</b>.</p>"
        "<table>Fares<tr><td>a<td>b<tr><td>1<td>2</table>"
        "</body></html><p>Ends.",
        "It is open.\n\nFares\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n\nEnds.",
    ),
    "text beside the article": (
        f"<h1>Bridge shut</h1><article><p>{STORY}</p><aside>It is 90 years old.</aside>"
        "<footer>Corrected on 4 May.</footer></article><p>Buses still run.",
        f"# Bridge shut\n\n{STORY}\n\nIt is 90 years old.\n\nCorrected on 4 May.\n\n"
        "Buses still run.",
    ),
    "links and a menu that are the text": (
        "<p>The winners:<ul><li><a href=a>Ayr</a><li><a href=b>Oban</a></ul>"
        "<div class=menu>Soup, £4</div>",
        "The winners:\n\n- Ayr\n- Oban\n\nSoup, £4",
    ),
    "struck text between numbers": (
        "<style>del {text-decoration: none}</style>5<del> or 6 </del>7<div style="
        '"text-decoration: line-through">8</div>9'
        '<ol><li style="text-decoration: line-through">a<li>b',
        "5 7\n\n9\n\n2. b",
    ),
    "rules for wide screens": (
        "<style>.a {display: none} @media (min-width: 40em) {.a {display: block}"
        ".b {display: none}}"
        ".c {margin-right: .5em}</style><p class=a>Wide<p class=b><span class=c>1</span>2",
        "Wide\n\n1 2",
    ),
    "labels down the side, and a title row": (
        "<table><tr><td colspan=2>Heron<tr><th>Built<td>1990<tr><th>Cars<td>90</table>",
        "Heron\n\n| | |\n| --- | --- |\n| Built | 1990 |\n| Cars | 90 |",
    ),
    "line breaks and text that looks like Markdown": (
        "<p>Anna: 2 * 3 [1] a_b &lt; R&amp;D<br>- 5<br><br>*Not* &lt;b&gt;<pre># a\n1. b</pre>",
        "Anna: 2 * 3 [1] a_b < R&D\n\\- 5\n\n\\*Not\\* \\<b>\n\n\\# a\n1\\. b",
    ),
}
