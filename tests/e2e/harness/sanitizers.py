"""What it takes to hear of every fault that a sanitizer finds in the product."""

import contextlib
import functools
import os
import re
import tempfile
from pathlib import Path

REPORT = re.compile(r"(ERROR|WARNING|FATAL): \w+Sanitizer|Sanitizer has |: runtime error: ")
VARIABLES = ("ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS")


@functools.cache
def built_into(program):
    return program.exists() and re.search(rb"__[at]san_init\0", program.read_bytes()) is not None


def added_options(extra):
    """The sanitizers' variables in `extra`, each after the options that we have already."""
    return {name: f"{os.environ.get(name, '')}:{extra[name]}"
            for name in VARIABLES if name in extra}


@contextlib.contextmanager
def reports_to_files():
    """Gathers the reports of all our descendants, whoever reads their output or exit status.

    Yields a function that returns the text of those that came since it was last called.
    """
    def take():
        texts = []
        for path in Path(directory).iterdir():
            texts.append(path.read_text(errors="replace"))
            path.unlink()
        # A process that is killed during its search for leaks leaves other remarks.
        return "\n".join(filter(REPORT.search, texts))

    with tempfile.TemporaryDirectory(prefix="sendium-reports-") as directory:
        os.chmod(directory, 0o1777)  # for programs that are run as another user
        options = f"log_path={directory}/report:log_exe_name=1:handle_abort=1"
        os.environ |= added_options(dict.fromkeys(VARIABLES, options))
        yield take
