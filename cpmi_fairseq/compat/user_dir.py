"""fairseq registers nothing from a --user-dir that is already imported, and wants a path."""

import functools
import importlib
import sys
from pathlib import Path
from typing import Any

from fairseq import utils

_PACKAGE = "cpmi_fairseq"


def repair() -> None:
    stock_import = utils.import_user_module

    @functools.wraps(stock_import)
    def import_user_module(args: Any) -> None:
        user_dir = str(getattr(args, "user_dir", None) or "")
        already_imported = Path(user_dir).name == _PACKAGE and _PACKAGE in sys.modules
        bare_name = user_dir == _PACKAGE and not Path(user_dir).exists()
        if already_imported or bare_name:
            importlib.import_module(f"{_PACKAGE}.tasks")
        else:
            stock_import(args)

    utils.import_user_module = import_user_module
