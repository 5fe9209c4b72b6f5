"""The names that every compiled module has. `interface` describes them."""

from . import interface

_loops: interface.Loops
Learner = _loops.Learner
Panel = _loops.Panel
Scorer = _loops.Scorer
factorize = _loops.factorize
follow = _loops.follow
is_regular = _loops.is_regular
observe = _loops.observe
read_lists = _loops.read_lists
shuffle = _loops.shuffle
sort_rows = _loops.sort_rows
within = _loops.within
