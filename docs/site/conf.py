"""Sphinx's settings for the manual. The build's target `manual` runs it, with the Python package on its path."""

import re

from sphinx.application import Sphinx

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
autodoc_member_order = "groupwise"


def link_changelog(_: Sphinx, name: str, source: list[str]) -> None:
    """The pages link to the file in the repository, which the site has as a page."""
    source[0] = re.sub(r"\(\.\./CHANGELOG\.md\)", "(site/changelog.md)", source[0])


def setup(app: Sphinx) -> None:
    app.connect("source-read", link_changelog)
