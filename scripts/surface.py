#!/usr/bin/env python3
"""Compares the public interface with its snapshot in api/, or with --update, adds what is new to that.

Run it in target/venv, after scripts/test.py. A line leaves a snapshot only by hand, if a new one serves every caller.
"""

import html
import importlib
import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parent.parent
PYTHON_MODULES = ["", ".linalg", ".fft", ".random", ".group", ".boost", ".boost.basic", ".boost.callback"]
PYTHON_MODULES += [".boost.engine", ".boost.plotting", ".boost.sklearn", ".lib.stride_tricks"]
PYTHON_MODULES += [".scipy.io", ".scipy.sparse", ".scipy.sparse.linalg"]
PYTHON_MODULES += [".scipy.ndimage", ".scipy.signal", ".scipy.signal.windows", ".scipy.special"]
# Private members, and those that scikit-learn or some version of Python adds.
INCIDENTAL = re.compile(r"_(?!_)|set_\w+_request|__(doc|module|dict|weak|slots|first|stat|annot|datac|orig|match)")
OTHER_CRATES_TYPES = {"Complex", "f16"}
# Of the traits that the compiler implements, those that programs rely on.
INCIDENTAL_IMPL = re.compile(r"\b(Freeze|UnsafeUnpin|UnwindSafe|RefUnwindSafe|StructuralPartialEq) for")


def output(*command: str | Path) -> str:
    return subprocess.check_output(command, cwd=ROOT, text=True, encoding="utf-8")


def rust() -> Iterator[str]:
    """The declarations in the pages that rustdoc makes of the library that the tests use."""
    messages = output("cargo", "test", "--quiet", "--release", "--workspace", "--no-run", "--message-format=json")
    files = [Path(name) for line in messages.splitlines() for name in json.loads(line).get("filenames", [])]
    library = next(file for file in files if re.fullmatch(r"libsmelta-\w+\.rlib", file.name))
    with tempfile.TemporaryDirectory() as folder:
        source, pages = Path(folder, "surface.rs"), Path(folder, "surface")
        source.write_text("#[doc(inline)] pub use smelta::*;")
        output("rustdoc", source, "--edition=2024", f"--extern=smelta={library}", "-L", library.parent, "-o", folder)
        for page in pages.rglob("*.*.html"):
            item = "::".join([*page.relative_to(pages).parent.parts, page.name.split(".")[1]])
            lines = ["from another crate"] if item in OTHER_CRATES_TYPES else declarations(page.read_text("utf-8"))
            yield from (f"{item}: {line}" for line in lines)


def declarations(page: str) -> Iterator[str]:
    page = page.partition('id="blanket-implementations"')[0]
    is_of_trait = False
    for tag, markup in re.findall(r'<(pre|h3|h4) class="(?:rust item-decl|code-header)">(.*?)</\1>', page, re.S):
        text = html.unescape(re.sub(r"<summary.*?</summary>|<[^>]*>", "", markup))
        if tag == "pre" and "{" in text and "macro_rules" not in text:
            # A line for each field, variant or method, so that a new one changes no other.
            yield from (" ".join(part.split()) for part in re.split(r"[,;{]\n", text) if part.strip("} \n"))
            continue
        text = re.sub(r"(?<=[(<]) |,? (?=[)>])", "", " ".join(text.replace("where\n", " where ").split()))
        if tag == "h3":
            is_of_trait = " for " in text
        if tag == "pre" or (tag == "h3") == is_of_trait and not INCIDENTAL_IMPL.search(text):
            yield text.partition(" {")[0] if "macro_rules" in text else text


def signature(value: object) -> str:
    """Parameters' names, kinds and defaults. Each version of Python spells annotations its own way."""
    if (getattr(value, "__module__", None) or "").partition(".")[0] in ("numpy", "builtins"):
        return ""
    try:
        whole = inspect.signature(value)  # type: ignore[arg-type]
    except (TypeError, ValueError):
        return ""
    parameters = [each.replace(annotation=each.empty) for each in whole.parameters.values()]
    return re.sub(r" at 0x\w+", "", str(inspect.Signature(parameters)))


def python() -> Iterator[str]:
    classes = set()
    for module in (importlib.import_module("smelta" + name) for name in PYTHON_MODULES):
        # The names that are NumPy's own come and go with its versions.
        for name in vars(module).get("__all__") or list(vars(module)):
            value = getattr(module, name)
            if name.startswith("_") and not name.startswith(("__array", "__version")) or isinstance(value, ModuleType):
                continue
            yield f"{module.__name__}.{name}{signature(value)}"
            if isinstance(value, type) and value not in classes:
                classes.add(value)
                bases = [base for base in value.__mro__ if base.__module__.startswith("smelta")]
                for member in {member for base in bases for member in vars(base) if not INCIDENTAL.match(member)}:
                    parameters = "" if member.startswith("__") else signature(getattr(value, member))
                    yield f"{module.__name__}.{name}.{member}{parameters}"


def flags(*words: str) -> Iterator[str]:
    text = output(sys.executable, "-m", "smelta", *words, "--help")
    yield from (" ".join(["smelta", *words, flag]) for flag in re.findall(r"^ +(?:-\w, )?(--[\w-]+)", text, re.M))
    listed = text.partition("Commands:\n")[2].partition("\n\n")[0]
    for name in set(re.findall(r"^  (\w+)", listed, re.M)) - {"help"}:
        yield from flags(*words, name)


def command() -> Iterator[str]:
    yield from flags()
    report = json.loads(output(sys.executable, "-m", "smelta", "devices", "--json"))
    yield from (f"smelta devices --json: {key}" for key in [*report, *report["devices"][0]])
    report = json.loads(output(sys.executable, "-m", "smelta", "bench", "--device=cpu", "--family=scan", "--json"))
    yield from (f"smelta bench --json: {key}" for key in [*report, *report["kernels"][0]])
    # Only an OpenCL or CUDA device fills a tuner's report, so its keys are read from the source.
    keys = re.findall(r'"(\w+)": ', (ROOT / "crates/smelta/src/tune/report.rs").read_text("utf-8"))
    yield from (f"smelta tune --json: {key}" for key in keys)
    for source in ROOT.glob("crates/*/src/**/*.rs"):
        yield from re.findall(r'"(SMELTA_(?!TEST_|UPDATE_)[A-Z_]+)"', source.read_text("utf-8"))


def main(is_updating: bool) -> int:
    os.environ["NO_COLOR"] = "1"
    status = 0
    for surface in (rust, python, command):
        file = ROOT / "api" / f"{surface.__name__}.txt"
        present, recorded = set(surface()), set(file.read_text("utf-8").splitlines())
        for line in sorted(recorded - present):
            print(f"{file.name}: gone, which breaks programs: {line}")
            status = 1
        if is_updating:
            file.write_text("".join(f"{line}\n" for line in sorted(present | recorded)), "utf-8")
            continue
        for line in sorted(present - recorded):
            print(f"{file.name}: new, and with --update public for ever: {line}")
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] == ["--update"]))
