"""The same bits on every machine: the committed digests are the naive loops', and every engine gives them."""

import json

import digests
import pytest
from support import engines, running_on

from perceptron_ext import KernelPerceptron, Perceptron


def test_the_committed_digests_are_those_of_the_naive_loops():
    expected = digests.reference_digests()
    assert len(expected) == len(list(digests.cases()))
    assert json.loads(digests.FILE.read_text()) == expected, "if the contract is meant to change, run `make digests`"


@pytest.mark.parametrize("engine", engines())
def test_every_engine_gives_the_committed_bits(engine):
    with running_on(engine) as backend:
        assert digests.differences(backend) == []


@pytest.mark.parametrize("kind", [Perceptron, KernelPerceptron])
def test_the_fits_cover_every_setting(kind):
    covered = {name for case in digests.cases() if type(case.model) is kind for name in digests.changed(case.model)}
    assert set(kind().get_params()) - covered == {"backend"}
