from .loops import *  # noqa: F403
