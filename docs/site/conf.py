"""Sphinx's settings for the manual. The build's target `manual` runs it, with the Python package on its path."""

import re

from sphinx.application import Sphinx
from sphinx.ext.autodoc import FunctionDocumenter, MethodDocumenter

import trefoil

project = "Trefoil"
release = trefoil.__version__
extensions = ["myst_parser", "breathe", "sphinx.ext.autodoc"]
html_theme = "furo"
html_title = f"Trefoil {release}"
html_show_copyright = False
myst_heading_anchors = 3
default_role = "code"
breathe_default_project = "trefoil"
cpp_id_attributes = ["KOKKOS_INLINE_FUNCTION"]
autoclass_content = "both"
autodoc_member_order = "groupwise"


class BoundFunction(FunctionDocumenter):
    """Sphinx does not take nanobind's functions and methods for such."""

    objtype = "bound_function"
    directivetype = "function"
    priority = 100

    @classmethod
    def can_document_member(cls, member: object, *_: object) -> bool:
        return type(member).__name__ == "nb_func"


class BoundMethod(MethodDocumenter):
    objtype = "bound_method"
    directivetype = "method"
    priority = 100

    @classmethod
    def can_document_member(cls, member: object, *_: object) -> bool:
        return type(member).__name__ == "nb_method"


def shorten(text: str | None) -> str | None:
    return text and re.sub(r"trefoil\._core\.|collections\.abc\.|\bself(, )?", "", text)


def link_changelog(_: Sphinx, name: str, source: list[str]) -> None:
    """The pages link to the file in the repository, which the site has as a page."""
    source[0] = re.sub(r"\(\.\./CHANGELOG\.md\)", "(site/changelog.md)", source[0])


def setup(app: Sphinx) -> None:
    app.add_autodocumenter(BoundFunction)
    app.add_autodocumenter(BoundMethod)
    app.connect("autodoc-process-signature", lambda *event: (shorten(event[-2]), shorten(event[-1])))
    app.connect("source-read", link_changelog)
