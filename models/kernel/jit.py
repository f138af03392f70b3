"""Compiling with numba, and a cache that can neither go stale nor stop the program."""

import functools
import logging
import shutil
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from enose.core import limits

Function = TypeVar("Function", bound=Callable[..., Any])

# The installer's cache, which only root may write. numba reads no cache that it cannot write.
INSTALLED_KERNELS = Path(sys.prefix, "share", "enose-kernels")

# Without numba's runtime, code that would allocate does not compile. Full fastmath would
# remove the tests for NaN.
_OPTIONS = {
    "_nrt": False,
    "error_model": "numpy",
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},
}


def jitted(function: Function) -> Function:
    """A part of a kernel, to be called from compiled code only.

    It is always inlined. A call would reach one optimised copy just after compiling and another
    from the cache, and their sums round differently.
    """
    options = {
        "forceinline": True,
        "no_cpython_wrapper": True,
        "no_cfunc_wrapper": True,
        **_OPTIONS,
    }
    return cast(Function, numba.njit(**options)(function))


def inlined(function: Function) -> Function:
    """As `jitted`, for the body of a loop that must vectorise."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


@functools.cache
def _sources_checksum() -> int:
    sources = [*sorted(Path(__file__).parent.glob("*.py")), Path(limits.__file__)]
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


def _copy_installed(name: str, cache: Path) -> None:
    for file in INSTALLED_KERNELS.glob(f"*/*.{name}-*"):
        if not (cache / file.name).exists():
            shutil.copy2(file, cache)


@functools.cache
def compiled(function: Function, *argument_types: Any, nogil: bool = False) -> Function:
    """The machine code's own entry point. It skips numba's dispatch, so it checks no types."""
    # numba names cache files after the function, and overlooks edits to callees in other files.
    function.__qualname__ += f"_{_sources_checksum():08x}"
    for cache in ("as found", "emptied"):
        dispatcher = numba.njit(nogil=nogil, **_OPTIONS)(function)
        try:
            dispatcher.enable_caching()
            _copy_installed(function.__qualname__, Path(dispatcher.stats.cache_path))
            if cache == "emptied":
                dispatcher.recompile()
            return cast(Function, dispatcher.compile(argument_types))
        except numba.core.errors.NumbaError:
            raise
        except Exception as error:  # unpickling a torn file can raise nearly anything
            logging.getLogger(__name__).warning("numba's cache is unusable %s: %r", cache, error)
    return cast(Function, numba.njit(nogil=nogil, **_OPTIONS)(function).compile(argument_types))
