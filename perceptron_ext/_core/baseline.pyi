from .loops import *  # noqa: F403

def instruction_sets() -> list[str]:
    """The compiled modules that this CPU can run, best first."""
