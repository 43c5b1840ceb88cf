"""A sum written out as a sentence for a model, and as a reason for a person."""

from decimal import Decimal

from cpmi_fairseq.text.arithmetic import Sum
from cpmi_fairseq.text.cues import Cue
from cpmi_fairseq.text.measures import Measure
from cpmi_fairseq.text.operands import in_time


def written(value: Decimal, like: Measure | str) -> str:
    """Returns `value` in the unit of `like`, after "about" if it had to be rounded."""
    sign, unit, size = ("", like, Decimal(1)) if isinstance(like, str) else like.notation
    value /= size
    digits = f"{value:,.{max(1 if unit == '%' else 2, 1 - value.adjusted())}f}"
    hedge = "" if Decimal(digits.replace(",", "")) == value else "about "
    digits = digits.rstrip("0").rstrip(".")
    digits += "0" * bool(sign and not unit and digits[-2:-1] == ".")
    return f"{hedge}{sign}{digits}{unit}"


def in_words(found: Sum, figure: Measure, cue: Cue) -> tuple[str, str]:
    """Returns the working and the reason. The claim's wording is used only where it is exact."""
    a, b = (each.measure for each in found.operands[:2])
    *names, last = (each.measure.name for each in found.operands)
    listed = f"{', '.join(names)} and {last}"
    share = written(found.value * (1 if figure.kind == "%" else 100), "%")
    if figure.kind == "ratio" and found.equals(figure) and " in " not in figure.name:
        share = figure.name
    if found.operation in ("difference", "change"):
        return _gap(found, figure, cue, share)
    if found.operation == "total":
        total = f"a total of {written(found.value, figure)}"
        return f"{listed} together make {total}.", f"The source gives {listed}, {total}."
    if found.operation == "quotient":
        each = f"{written(found.value, figure)}{figure.rate.lower() or ' each'}"
        working = f"{a.name} divided by {b.name} is {each}"
    elif found.operation == "product":
        link = f"{b.name} of {a.name}" if b.kind == "%" else f"{a.name}{a.rate} for {b.name}"
        link = link if b.kind not in ("", "times") else f"{b.value:,} times {a.name}"
        working = f"{link} comes to {written(found.value, figure)}"
    else:
        named = {2: "twice", 0.5: "half of"}.get(float(a.value / b.value))
        named = named or (written(found.value, " times") if figure.kind == "times" else "")
        named = f"{share} of" if figure.kind != "times" else named
        working = f"{a.name} is {named} {b.name}"
    return f"{working}.", f"The source gives {listed}, and {working}."


def _gap(found: Sum, figure: Measure, cue: Cue, share: str) -> tuple[str, str]:
    a, b = (each.measure for each in found.operands)
    gap, is_share = abs(a.value - b.value), found.operation == "change"
    order = in_time(*found.operands) if a.kind != "clock" else None
    if order and (is_share or not cue.compares):
        old, new = (each.measure for each in order)
        size = written(gap, " points" if a.kind == "%" else a if is_share else figure)
        change = f"a {'rise' if new.value > old.value else 'fall'} of {size}"
        both = f"{change}, or {share if is_share else written(100 * gap / old.value, '%')}"
        reason = f"The source gives {old.name} and {new.name}, {both if is_share else change}."
        return f"the change from {old.name} to {new.name} is {both}.", reason
    size = share if is_share else written(gap, figure)
    a, b = (b, a) if is_share or cue.direction < 0 else (a, b)
    words = ("before", "after") if a.kind == "clock" else ("less than", "more than")
    working = f"{a.name} is {size} {words[a.value > b.value]} {b.name}."
    return working, f"The source gives {a.name} and {b.name}, a difference of {size}."
