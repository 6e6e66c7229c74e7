"""Every public name is in the reference, with its parameters and an example that runs."""

import doctest
import inspect
import re
from pathlib import Path

import matplotlib
import pytest
from matplotlib import pyplot

import conicsvm
import conicsvm.surfaces

REFERENCE = Path(__file__).parents[1] / "docs" / "reference"
PUBLIC = {name: value for name, value in vars(conicsvm.surfaces).items() if name[0].isupper()}
PUBLIC |= {name: getattr(conicsvm, name) for name in conicsvm.__all__}
# Users receive these, and never make them.
RESULTS = {"Status", "ParetoFront", "SurfaceResult", "Separability"}
SHAPES = {"Cone", "ConicFunctions", "Polyhedra", "Quadric", "Quadrics", "Sphere", "Surface"}
ERRORS = {name for name in PUBLIC if name.endswith(("Error", "Warning"))}


def test_every_public_name_is_on_a_page():
    pages = "".join(page.read_text(encoding="utf-8") for page in REFERENCE.glob("*.rst"))
    assert PUBLIC.keys() - set(re.findall(r"^\.\. auto.*\.(\w+)$", pages, re.M)) == set()


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - RESULTS - SHAPES - ERRORS))
def test_every_parameter_is_described(name):
    headings = re.findall(r"^([\w*, ]+)\n    \S", inspect.getdoc(PUBLIC[name]), re.M)
    described = set(re.findall(r"\w+", " ".join(headings)))
    assert inspect.signature(PUBLIC[name]).parameters.keys() - described == set()


@pytest.mark.parametrize("name", sorted(PUBLIC.keys() - SHAPES - ERRORS))
def test_the_example_gives_what_it_shows(name, tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    text = inspect.getdoc(PUBLIC[name])
    example = doctest.DocTestParser().get_doctest(text, dict(PUBLIC), name, None, 0)
    outcome = doctest.DocTestRunner(verbose=False).run(example)
    pyplot.close("all")
    assert outcome.attempted
    assert not outcome.failed
