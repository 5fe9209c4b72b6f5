"""The vector loops. paths.pyx is built once for each instruction set, as the modules baseline, avx2 and avx512."""
