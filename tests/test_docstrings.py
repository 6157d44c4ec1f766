"""The examples in the docstrings, and those on some pages of the docs."""

import doctest
import importlib
import pkgutil
from pathlib import Path

import numpy as np
import pytest

import smelta as sm


def docstrings():
    """Those of each module, and of what is in it or in one of its classes."""
    names = [module.name for module in pkgutil.walk_packages(sm.__path__, "smelta.")]
    modules = [sm, *map(importlib.import_module, names)]
    members = [value for module in modules for value in vars(module).values() if callable(value)]
    members = [value for value in members if (getattr(value, "__module__", None) or "").startswith("smelta")]
    methods = [value for member in members if isinstance(member, type) for value in vars(member).values()]
    return {value.__doc__ for value in modules + members + methods if isinstance(value.__doc__, str)}


def run_examples(texts):
    runner, parser = doctest.DocTestRunner(verbose=False), doctest.DocTestParser()
    with sm.Device("cpu"):
        for text in texts:
            runner.run(parser.get_doctest(text, {"np": np, "sm": sm}, text.partition("\n")[0], None, 0))
    assert runner.failures == 0
    return runner.tries


def test_docstrings():
    assert run_examples(sorted(docstrings())) > 50


@pytest.mark.parametrize("name", ["filters.md", "numpy.md", "signal.md", "sparse.md"])
def test_a_page(name):
    page = Path(__file__).parent.parent / "docs" / name
    assert run_examples([page.read_text("utf-8").replace("```", "")]) > 5


def test_each_public_function_has_a_docstring():
    public = [value for name, value in (vars(sm) | vars(sm.Array)).items() if not name.startswith("_")]
    public += [getattr(module, name) for module in (sm.linalg, sm.fft, sm.random) for name in module.__all__]
    assert [value for value in public if callable(value) and not value.__doc__] == []
