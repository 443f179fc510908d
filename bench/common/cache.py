import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path

from common.paths import CACHE


def cached(name: str, key: bytes, build: Callable[[Path], object]) -> Path:
    """A folder that `build` has filled. It appears only once it is whole."""
    folder = CACHE / f"{name}-{hashlib.sha256(key).hexdigest()[:12]}"
    if not folder.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            partial = Path(scratch, name)
            partial.mkdir()
            build(partial)
            partial.rename(folder)
    return folder
