"""Time each include, through libclang's indexer: it calls back as the parser meets them."""

from __future__ import annotations

import ctypes
import dataclasses
import functools
import json
import os
import tempfile
import time
from ctypes import c_char_p, c_int, c_uint, c_void_p
from pathlib import Path
from typing import Any

from clang.cindex import Config, File, Index, SourceLocation, c_object_p, conf

from yalla_lsp.errors import YallaError
from yalla_lsp.frontend.model import IncludeGraph, Inclusion, Source

_KEEP_GOING = 0x200
# Meeting this marks the end of the last real include, before the parser starts to clean up.
_END = "yalla-end-of-includes"


class _IncludedFile(ctypes.Structure):
    """The leading fields of CXIdxIncludedFileInfo. A CXIdxLoc is laid out as a location is."""

    _fields_ = (("location", SourceLocation), ("spelling", c_char_p), ("file", c_object_p))


_OnInclude = ctypes.CFUNCTYPE(c_void_p, c_void_p, ctypes.POINTER(_IncludedFile))


class _Callbacks(ctypes.Structure):
    """IndexerCallbacks, of which only ppIncludedFile is wanted."""

    _fields_ = (("before", c_void_p * 3), ("on_include", _OnInclude), ("after", c_void_p * 4))


def trace(index: Index, source: Source) -> IncludeGraph:
    inclusions: list[Inclusion] = []
    names: dict[int | None, str] = {None: ""}

    def name(file: Any) -> str:
        address = ctypes.cast(file, c_void_p).value
        if address not in names:
            names[address] = os.path.normpath(File(file).name)
        return names[address]

    def on_include(_: int, pointer: Any) -> None:
        met, includer, offset = pointer.contents, c_object_p(), c_uint()
        _library().clang_indexLoc_getFileLocation(
            met.location, None, ctypes.byref(includer), None, None, ctypes.byref(offset)
        )
        spelling, clock = os.fsdecode(met.spelling), time.process_time()
        inclusions.append(Inclusion(name(includer), offset.value, spelling, name(met.file), clock))

    ended = dataclasses.replace(source, text=f"{source.text}\n#include <{_END}>\n")
    _index(index, ended, _Callbacks(on_include=_OnInclude(on_include)))
    if not inclusions or inclusions[-1].spelling != _END:
        raise YallaError(f"libclang cannot read the includes of {source.path}")
    end = inclusions.pop()
    return IncludeGraph(end.includer, inclusions, end.clock)


def _index(index: Index, source: Source, callbacks: _Callbacks) -> None:
    action = c_void_p(_library().clang_IndexAction_create(index))
    with tempfile.TemporaryDirectory() as scratch:
        words = [*source.arguments, "-resource-dir", Config.resource_dir or ""]
        words += ["-ivfsoverlay", str(_write_overlay(source, Path(scratch)))]
        _library().clang_indexSourceFile(
            action,
            None,
            ctypes.byref(callbacks),
            c_uint(ctypes.sizeof(callbacks)),
            c_uint(0),
            os.fsencode(source.path),
            (c_char_p * len(words))(*map(os.fsencode, words)),
            c_int(len(words)),
            None,
            c_uint(0),
            None,
            c_uint(_KEEP_GOING),
        )
    _library().clang_IndexAction_dispose(action)


def _write_overlay(source: Source, folder: Path) -> Path:
    """The indexer crashes when it is given unsaved files, so they go through the file system."""
    roots = []
    for number, (path, contents) in enumerate(source.files()):
        (copy := folder / str(number)).write_bytes(contents)
        roots.append({"type": "file", "name": path, "external-contents": str(copy)})
    description = {"version": 0, "use-external-names": False, "roots": roots}
    overlay = folder / "overlay.json"
    overlay.write_bytes(os.fsencode(json.dumps(description, ensure_ascii=False)))
    return overlay


@functools.cache
def _library() -> ctypes.CDLL:
    """The Python bindings leave the indexer out."""
    library: ctypes.CDLL = conf.lib
    library.clang_IndexAction_create.restype = c_void_p
    return library
