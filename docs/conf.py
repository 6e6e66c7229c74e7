"""How Sphinx makes the site: the pages as they are, and the reference from the docstrings."""

from importlib.metadata import version as installed_version

from pygments.lexers.special import TextLexer

project = "conicsvm"
release = installed_version(project)
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = html_show_sourcelink = False
smartquotes = False  # quoted words are mostly strings to type
myst_heading_anchors = 3

default_role = "code"  # docstrings mark code by single backticks, as Markdown does
autodoc_default_options = {"members": True, "exclude-members": "set_fit_request, set_score_request"}
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
autodoc_typehints = "none"
napoleon_custom_sections = [("Attributes", "params_style")]  # which allows several names a line
napoleon_use_param = napoleon_use_rtype = False
python_maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"


def _escape_bars(app, what, name, obj, options, lines):
    """In our docstrings |x| is an absolute value, which Sphinx would take for a substitution."""
    lines[:] = [line if line.startswith(">>>") else line.replace("|", r"\|") for line in lines]


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("autodoc-process-docstring", _escape_bars)
