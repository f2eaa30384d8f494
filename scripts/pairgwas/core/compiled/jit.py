"""The one place for numba's options, and for the cache of compiled kernels.

numba's cache goes stale when a helper in another file changes, fails in a read-only install, and
numbers its files in a way that simultaneous jobs can mix up. Its locators cure the first two, but
only for the whole process. Here each compiled signature gets a file of its own, renamed into place,
under a name that covers all the source that it came from.

Only the `_dispensable` functions use what numba does not document, and only on our own kernels.
"""

import copy
import hashlib
import os
import pickle
import sys
import uuid
import zlib
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.compiler import CompilerBase, DefaultPassBuilder

from pairgwas.core.code_hash import code_hash

Function = TypeVar("Function", bound=Callable[..., Any])

# Not full fastmath: NaN and infinity must keep their meaning.
_VECTOR_FLAGS = {"contract", "reassoc", "nsz"}


def _dispensable(step: Callable[..., Any]) -> Callable[..., Any]:
    """A step that only saves time. If it fails, it gives None, and the kernel is compiled afresh.

    The cause may be a damaged file, a folder that cannot be written, or a change in numba.
    """

    def attempt(*arguments: Any, **options: Any) -> Any:
        with suppress(Exception):
            return step(*arguments, **options)

    return attempt


@_dispensable
def _seal(library: Any) -> None:
    """Make machine code call its own copies of other kernels.

    numba would call whichever copy was loaded first. Copies can round differently, so a run that
    found unsealed kernels in the cache would not give the numbers of a run that compiled them.
    """
    for function in library._final_module.functions:
        if function.name.startswith("_ZN8pairgwas") and function.linkage.name == "linkonce_odr":
            function.linkage = "internal"
            function.add_function_attribute("noinline")  # or its only caller would swallow it
    library.is_sealed = True


@_dispensable
def _seal_once_optimized(state: Any) -> None:
    library = state.targetctx.codegen().create_library(state.func_id.func_qualname)
    library.enable_object_caching()
    optimize = library._optimize_final_module

    def optimize_and_seal(*arguments: Any, **options: Any) -> None:
        optimize(*arguments, **options)
        _seal(library)

    library._optimize_final_module, state.library = optimize_and_seal, library


class _Compiler(CompilerBase):
    def define_pipelines(self) -> list[Any]:
        _seal_once_optimized(self.state)
        return [DefaultPassBuilder.define_nopython_pipeline(self.state)]


def _cache_file(stem: Path, source: object, signature: object, context: Any) -> Path:
    machine = context.codegen().magic_tuple()
    key = source, signature, machine, numba.__version__, sys.version_info[:2]
    return Path(f"{stem}.{hashlib.sha256(repr(key).encode()).hexdigest()[:24]}.nbc")


@_dispensable
def _load(file_for: Callable[..., Path], signature: object, context: Any) -> Any:
    context.refresh()
    stored = pickle.loads(zlib.decompress(file_for(signature, context).read_bytes()))
    return numba.core.compiler.CompileResult._rebuild(context, *stored)


@_dispensable
def _save(file_for: Callable[..., Path], signature: object, compiled: Any) -> None:
    # Dynamic globals are addresses in this process.
    if compiled.library.is_sealed and not (compiled.library.has_dynamic_globals or compiled.lifted):
        path = file_for(signature, compiled.target_context)
        path.parent.mkdir(parents=True, exist_ok=True)
        scratch = path.with_suffix(f".{uuid.uuid4().hex}")
        try:
            # Level 0: zlib is here for its checksum, since damaged machine code might run.
            scratch.write_bytes(zlib.compress(numba.core.serialize.dumps(compiled._reduce()), 0))
            scratch.replace(path)
        finally:
            scratch.unlink(missing_ok=True)


@_dispensable
def _attach_cache(dispatcher: Any, function: Any) -> None:
    user_cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    folder = Path(os.environ.get("PAIRGWAS_CACHE") or user_cache / "pairgwas")
    code, closure = function.__code__, [cell.cell_contents for cell in function.__closure__ or ()]
    source = code_hash(Path(code.co_filename).resolve()), code.co_code, pickle.dumps(closure)
    file_for = partial(_cache_file, folder / f"{function.__module__}.{function.__name__}", source)
    cache = dispatcher._cache = copy.copy(dispatcher._cache)
    cache.load_overload, cache.save_overload = partial(_load, file_for), partial(_save, file_for)


def _compiled(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    dispatcher = numba.njit(pipeline_class=_Compiler, **options)(function)
    _attach_cache(dispatcher, function)
    return cast(Function, dispatcher)


def kernel(function: Function) -> Function:
    """Compile with strict floating point. Kernels release the GIL; see core.threads."""
    return _compiled(function)


def vector_kernel(function: Function) -> Function:
    """Compile with fused and reordered arithmetic, so that loops use the CPU's vector lanes."""
    return _compiled(function, fastmath=_VECTOR_FLAGS)


def inlined(function: Function) -> Function:
    """Compile a small helper that is copied into the loops that call it.

    Counting references would cost more than its work, so it must not make or return arrays.
    """
    return _compiled(function, forceinline=True, fastmath={"contract"}, _nrt=False)
