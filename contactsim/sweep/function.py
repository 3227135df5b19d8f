"""The user's function, kept as its file's source so that any process can run it."""

import functools
import importlib.util
import inspect
import os
import sys
import traceback
import types
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from contactsim.errors import SceneError, UnknownNameError, within
from contactsim.support import limits
from contactsim.support.files import read_bytes, user_path

FunctionSource = str | os.PathLike[str] | Callable[..., Any]
_MODULE = "__sweep__"
_DEFAULT_NAME = "run"


@dataclass(frozen=True)
class UserFunction:
    """A function, with the source of its file, so that any worker can load it."""

    path: str
    source: str
    name: str

    def load(self) -> Callable[..., Any]:
        """Run its file, and find it there."""
        module = _run_file(self.path, self.source)
        if not callable(function := getattr(module, self.name, None)):
            raise UnknownNameError("function", self.name, _functions(module))
        return function

    def takes(self, key: str, by_name_only: bool = False) -> bool:
        """As a keyword argument: one that it names, or else through `**`."""
        _, *rest = inspect.signature(self.load()).parameters.values()
        named = [p.name for p in rest if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)]
        open_ended = any(p.kind == p.VAR_KEYWORD for p in rest) and not by_name_only
        return key in named or (open_ended and key.isidentifier())

    def check_call(self, keywords: Collection[str]) -> None:
        """Raise a `SceneError` unless it takes a simulation and these keywords."""
        try:
            inspect.signature(self.load()).bind(None, **dict.fromkeys(keywords))
        except TypeError as error:
            raise SceneError(f"{self.name}: {error}") from None


def read_function(given: FunctionSource) -> UserFunction:
    """From a function, "FILE.py:name", or a file with `run` or only one public function."""
    file, name = _locate(given) if callable(given) else _split(os.fspath(given))
    with within(file):
        path = user_path(file).absolute()
        try:
            source = importlib.util.decode_source(read_bytes(path, limits.SOURCE_BYTES))
        except (LookupError, SyntaxError, UnicodeError) as error:
            raise SceneError(str(error)) from None
        function = UserFunction(str(path), source, name or _choose(_run_file(str(path), source)))
        if not inspect.signature(function.load()).parameters:
            raise SceneError(f"{function.name} must take the simulation as its first argument")
    return function


def refuse_nested_sweep() -> None:
    """Each worker runs the function's file, so a sweep at its top level would never end."""
    if any(frame.f_globals.get("__name__") == _MODULE for frame, _ in traceback.walk_stack(None)):
        raise SceneError('call sweep under `if __name__ == "__main__":`')


def explain(error: BaseException, path: str) -> str:
    """With the last line of the user's file that it passed."""
    frames = traceback.walk_tb(error.__traceback__)
    lines = [line for frame, line in frames if frame.f_code.co_filename == path]
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    return f"{text} ({Path(path).name}, line {lines[-1]})" if lines else text


def _split(text: str) -> tuple[str, str]:
    file, colon, name = text.rpartition(":")
    return (file, name) if colon and name.isidentifier() else (text, "")


def _locate(function: Callable[..., Any]) -> tuple[str, str]:
    name = getattr(function, "__qualname__", "")
    file = getattr(inspect.unwrap(function), "__globals__", {}).get("__file__")
    if not (file and name.isidentifier()):
        raise SceneError("the function must be defined with def, at the top level of a file")
    return file, name


def _functions(module: types.ModuleType) -> list[str]:
    own = (k for k, v in vars(module).items() if inspect.isfunction(v) and v.__module__ == _MODULE)
    return [name for name in own if not name.startswith("_")]


def _choose(module: types.ModuleType) -> str:
    names = _functions(module)
    if _DEFAULT_NAME in names:
        return _DEFAULT_NAME
    if not names:
        raise SceneError("it defines no function")
    if len(names) > 1:
        raise SceneError(f"add :FUNCTION to the file's name; choose from: {', '.join(names)}")
    return names[0]


@functools.lru_cache(maxsize=1)
def _run_file(path: str, source: str) -> types.ModuleType:
    """As a script, it can import its neighbours."""
    module = sys.modules[_MODULE] = types.ModuleType(_MODULE)
    module.__file__ = path
    if (folder := os.path.dirname(path)) not in sys.path:
        sys.path.insert(0, folder)
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise SceneError(explain(error, path)) from None
    return module
