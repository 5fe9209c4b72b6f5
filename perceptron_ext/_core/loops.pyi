"""The names that every compiled module has. `interface` describes them."""

from . import interface

_loops: interface.Backend
Learner = _loops.Learner
KernelBlock = _loops.KernelBlock
Scorer = _loops.Scorer
factorize = _loops.factorize
follow = _loops.follow
is_canonical = _loops.is_canonical
observe = _loops.observe
read_lists = _loops.read_lists
shuffle = _loops.shuffle
sort_rows = _loops.sort_rows
within = _loops.within
