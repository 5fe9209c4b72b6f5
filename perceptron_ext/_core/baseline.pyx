include "loops.pxi"


def instruction_sets():
    """The compiled modules that this CPU can run, best first."""
    return ["avx512", "avx2", "baseline"][2 - cpu_level():]
