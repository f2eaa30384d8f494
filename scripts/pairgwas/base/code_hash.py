"""A hash of one source file and of all the library code that it imports."""

import hashlib
import re
from functools import cache
from pathlib import Path

_LIBRARY_PARENT = Path(__file__).resolve().parents[2]
# Ruff's formatting leaves imports in these two shapes; parsing each file would slow every job.
_IMPORT = re.compile(r"^\s*from (pairgwas[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def _read(path: Path) -> tuple[bytes, frozenset[Path]]:
    source = path.read_bytes()
    candidates = set()
    for module, names in _IMPORT.findall(source.decode()):
        base = _LIBRARY_PARENT.joinpath(*module.split("."))
        candidates.add(base.with_suffix(".py"))
        candidates.update(base / f"{name}.py" for name in re.findall(r"\w+", names))
    return hashlib.sha256(source).digest(), frozenset(p for p in candidates if p.is_file())


def library_imports(path: Path) -> set[Path]:
    """The library's files that `path` imports, directly or through others."""
    found: set[Path] = set()
    waiting = [path]
    while waiting:
        new = _read(waiting.pop())[1] - found
        found |= new
        waiting += new
    return found


@cache
def code_hash(path: Path) -> str:
    """Changes when `path` or any library file beneath it changes, wherever they are installed."""
    digests = sorted(_read(file)[0] for file in {path} | library_imports(path))
    return hashlib.sha256(b"".join(digests)).hexdigest()[:16]
