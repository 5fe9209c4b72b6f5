"""Prints our speed beside the fastest peer's, as ratios of whole calls measured side by side."""

import argparse
import os
import warnings

os.environ.pop("OPENBLAS_CORETYPE", None)  # peers get the best BLAS kernel for this CPU
os.environ.pop("OPENBLAS_L2_SIZE", None)

from . import cases, one_row, timing

HEADLINE = [cases.classic, cases.sparse_fit, cases.default, cases.predict]
OTHERS = [cases.sparse_predict, one_row.one_row, cases.shapes, cases.inputs, cases.settings]
OTHERS += [cases.kernel, cases.textbook_variants, cases.files, cases.fallback]


def main():
    tables = {table.__name__: table for table in HEADLINE + OTHERS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"by default all of: {', '.join(tables)}")
    parser.add_argument("--only", action="append", metavar="TEXT", help="only data sets whose name holds this text")
    parser.add_argument("--chart", metavar="FILE", help="draw the headline tables' ratios")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"no such table: {', '.join(unknown)}")
    warnings.simplefilter("ignore")

    def wanted(name):
        return not options.only or any(text in name for text in options.only)

    results = {name: timing.report(tables[name].__doc__, tables[name](wanted)) for name in options.tables or tables}
    if options.chart:
        from .chart import draw

        draw({table.__doc__: results[table.__name__] for table in HEADLINE if table.__name__ in results}, options.chart)


if __name__ == "__main__":
    main()
