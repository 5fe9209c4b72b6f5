#!/bin/sh
# Runs a compiler with contraction turned back on, after the flag of setup.py that turns it off.
exec "$@" -ffp-contract=fast
