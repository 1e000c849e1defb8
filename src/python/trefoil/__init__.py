"""Lattice QCD with Wilson-clover and twisted-clover quarks, on GPUs and CPUs.

Names are those of the C++ library, and the members of its option structs are keyword arguments. Outputs come first.
Under MPI, every rank makes each call, with the same parameters.
"""

from ._core import *  # noqa: F401, F403
from ._core import __version__ as __version__  # noqa: F401
from ._run import Run as Run, load_run as load_run  # noqa: F401
