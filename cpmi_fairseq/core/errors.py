"""The one error that users are meant to see."""


class CpmiError(ValueError):
    """Bad input, settings or model. The message is one line and names the cause."""


def first_line(error: BaseException) -> str:
    """A library's error, cut down to fit in one of ours."""
    return next(iter(str(error).strip().splitlines()), type(error).__name__)
