"""Speed and accuracy against peers. Run each module from the project's folder: `python -m benchmarks.speed`."""
