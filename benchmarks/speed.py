"""Prints our speed beside the fastest peer's, as ratios of whole calls measured side by side."""

import argparse
import os
import warnings

os.environ.pop("OPENBLAS_CORETYPE", None)  # peers get the best BLAS kernel for this CPU
os.environ.pop("OPENBLAS_L2_SIZE", None)

from . import cases, one_row, tables, texts, timing

HEADLINE = [tables.table_fit, texts.text_fit, cases.classic, cases.sparse_fit, cases.default, cases.predict]
OTHERS = [tables.table_predict, tables.table_others, texts.text_predict, texts.text_others, cases.fresh, cases.logistic]
OTHERS += [cases.probabilities, cases.vectorised_text, cases.wide_predict]
OTHERS += [cases.sparse_predict, one_row.one_row, cases.shapes, cases.inputs, cases.settings, cases.large_batches]
OTHERS += [cases.kernel, cases.textbook_variants, cases.files, cases.fallback]


def main():
    known = {table.__name__: table for table in HEADLINE + OTHERS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"by default all of: {', '.join(known)}")
    parser.add_argument("--only", action="append", metavar="TEXT", help="only data sets whose name holds this text")
    parser.add_argument("--chart", metavar="FILE", help="draw the headline tables' ratios")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(known):
        parser.error(f"no such table: {', '.join(unknown)}")
    warnings.simplefilter("ignore")

    def wanted(name):
        return not options.only or any(text in name for text in options.only)

    results = {name: timing.report(known[name].__doc__, known[name](wanted)) for name in options.tables or known}
    if options.chart:
        from .chart import draw

        draw({table.__doc__: results[table.__name__] for table in HEADLINE if table.__name__ in results}, options.chart)


if __name__ == "__main__":
    main()
