"""Compiling with numba, and a cache that can neither go stale nor stop the program."""

import functools
import logging
import shutil
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace
from typing import Any, TypeVar, cast

import numba
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler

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


class _PartLibrary(JITCodeLibrary):  # type: ignore[misc]
    """A part's code, kept only for its callers to link.

    numba would optimise it and generate machine code, and again for each caller on the way up.
    That is most of the time that compiling takes, and none of that code ever runs.
    """

    codegen = SimpleNamespace(set_env=lambda name, env: None)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _PartCompiler(Compiler):  # type: ignore[misc]
    def __init__(self, typing: Any, target: Any, _: Any, *rest: Any) -> None:
        super().__init__(typing, target, _PartLibrary(target.codegen(), "part"), *rest)


def jitted(function: Function, forceinline: bool = False) -> Function:
    """A part of a kernel, to be called from compiled code only.

    It has no machine code of its own. Otherwise a call would reach one optimised copy just after
    compiling and another from the cache, and their sums round differently.
    """
    wrappers = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True}
    jit = numba.njit(pipeline_class=_PartCompiler, forceinline=forceinline, **wrappers, **_OPTIONS)
    return cast(Function, jit(function))


def inlined(function: Function) -> Function:
    """As `jitted`, for the body of a loop."""
    return jitted(function, forceinline=True)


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
