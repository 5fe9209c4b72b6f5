"""The names that every compiled module has. `interface` describes them."""

from . import interface

_loops: interface.Loops
Learner = _loops.Learner
Panel = _loops.Panel
Scorer = _loops.Scorer
factorize = _loops.factorize
is_regular = _loops.is_regular
observe = _loops.observe
shuffle = _loops.shuffle
within = _loops.within
