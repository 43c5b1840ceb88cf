"""Moses normalisation and tokenisation, then BPE applied by fastBPE."""

import importlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sacremoses import MosesDetokenizer, MosesPunctNormalizer, MosesTokenizer
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from cpmi_fairseq.core.errors import CpmiError
from cpmi_fairseq.core.files import read_text
from cpmi_fairseq.corpus.tokenizer_files import TOKENIZER_FILES
from cpmi_fairseq.files.lines import read_lines

(CODES_FILE,) = TOKENIZER_FILES["moses"]
_END_OF_WORD = "</w>"
_CONTINUES = "@@"
_INNER_AMPERSAND = re.compile(r"(?<=[^\W_])&(?=[^\W_])")
_AMPERSAND_IN_LETTERS = "INNERAMPERSANDMARK"


class _Moses(MosesTokenizer):
    """A faster Moses: the stock one rebuilds two large sets of letters at every full stop."""

    _LOWER = frozenset(MosesTokenizer.IsLower)
    _ALPHA = frozenset(MosesTokenizer.IsAlpha)

    def islower(self, text: str) -> bool:
        return self._LOWER.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._ALPHA.isdisjoint(text)


class MosesWords:
    """The Moses tokenizer, without two changes to the text that its detokenizer cannot undo.

    `AT&T` stays one word, and a comma or full stop stays outside a closing quote.
    """

    def __init__(self) -> None:
        self._normalizer = MosesPunctNormalizer("en", norm_quote_commas=False)
        self._tokenizer = _Moses("en")

    def encode(self, text: str) -> list[str]:
        text = self._normalizer.normalize(" ".join(text.split()))
        words = self._tokenizer.tokenize(_INNER_AMPERSAND.sub(_AMPERSAND_IN_LETTERS, text))
        return [word.replace(_AMPERSAND_IN_LETTERS, "&amp;") for word in words]


class FastBpe:
    """Splits words, given with spaces between them, by the codes in `folder`."""

    def __init__(self, folder: Path) -> None:
        library = require_fastbpe()
        path = folder / CODES_FILE
        # fastBPE ends the process on a malformed line.
        for number, line in enumerate(read_text(path).splitlines(), start=1):
            if not re.fullmatch(r"[^ ]+ [^ ]+ \d+", line):
                raise CpmiError(f"{path}, line {number}: expected fastBPE's 'left right count'")
        with _stderr_silenced():
            self._bpe = library.fastBPE(str(path))

    def encode(self, text: str) -> list[str]:
        return self._bpe.apply([text])[0].split()


class MosesBpeTokenizer:
    def __init__(self, folder: Path) -> None:
        self._bpe = FastBpe(folder)
        self._words = MosesWords()
        self._detokenizer = MosesDetokenizer("en")

    def encode(self, text: str) -> list[str]:
        return self._bpe.encode(" ".join(self._words.encode(text)))

    def decode(self, symbols: Sequence[str]) -> str:
        words = f"{' '.join(symbols)} ".replace(f"{_CONTINUES} ", "").split()
        return self._detokenizer.detokenize(words)

    def spell(self, symbol: str) -> str:
        return symbol


def require_fastbpe() -> Any:
    try:
        return importlib.import_module("fastBPE")
    except ImportError:
        raise CpmiError(
            "the Moses tokenizer needs fastBPE, which is not installed; run "
            "`pip install Cython && pip install --no-build-isolation fastBPE`"
        ) from None


def learn_codes(word_files: Sequence[Path], merges: int, folder: Path) -> None:
    """Learn up to `merges` joint merges, which fastBPE's Python module cannot do itself."""
    characters: set[str] = set()
    for path in word_files:
        for line in read_lines(path, path):
            characters.update(line)
    characters -= {" ", "\n"}
    # The trainer breaks ties by id, and numbers word-final characters at random unless told.
    alphabet = sorted(character + end for character in characters for end in ("", _END_OF_WORD))
    bpe = Tokenizer(models.BPE())
    bpe.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    trainer = trainers.BpeTrainer(
        vocab_size=len(alphabet) + merges,
        min_frequency=2,
        special_tokens=alphabet,
        end_of_word_suffix=_END_OF_WORD,
        show_progress=False,
    )
    bpe.train([str(path) for path in word_files], trainer)
    # fastBPE wants each result made one way only. It reads the counts but never uses them.
    pairs: dict[str, str] = {}
    for left, right in json.loads(bpe.to_str())["model"]["merges"]:
        pairs.setdefault(left + right, f"{left} {right} 0\n")
    (folder / CODES_FILE).write_text("".join(pairs.values()), encoding="utf-8")


@contextmanager
def _stderr_silenced() -> Iterator[None]:
    """Hide what fastBPE's C++ code prints each time it loads its codes."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
