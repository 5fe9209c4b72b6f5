"""A kernel model as plain values and arrays, under the names that docs/model-file.md fixes."""

import numpy as np

from .._model_file.contents import Contents, Fault, Parts
from .._training.record import describe_record, restore_record, restore_temperature
from .model import KernelModel


def describe(model: KernelModel) -> Parts:
    metadata, arrays = describe_record(model, model.temperature)
    metadata |= {
        "n_rows": int(model.n_rows),
        "kernel": str(model.kernel),
        "gamma": float(model.gamma),
        "degree": int(model.degree),
        "coef0": float(model.coef0),
    }
    return metadata, arrays | {
        "support": model.support,
        "dual_coefficients": model.coefficients,
        "intercept": model.intercept,
        "centre": model.centre,
        "factor": model.factor,
        "support_values": model.values,
        "support_columns": model.columns,
        "support_starts": model.starts,
    }


def restore(contents: Contents) -> KernelModel:
    record = restore_record(contents)
    support, columns = contents.array("support", np.int32, None), contents.array("support_columns", np.int32, None)
    d, k, n = record.n_columns, record.n_classifiers, len(support)
    model = KernelModel(
        **vars(record),
        temperature=restore_temperature(contents),
        n_rows=contents.count("n_rows"),
        kernel=contents.field("kernel", str),
        gamma=contents.number("gamma"),
        degree=contents.count("degree"),
        coef0=contents.number("coef0", least=-np.inf),
        centre=contents.array("centre", np.float64, d),
        factor=contents.array("factor", np.float64, d, least=0),
        support=support,
        coefficients=contents.array("dual_coefficients", np.float64, n, k),
        intercept=contents.array("intercept", np.float64, k),
        values=contents.array("support_values", np.float64, len(columns)),
        columns=columns,
        starts=contents.array("support_starts", np.int32, n + 1),
    )
    try:
        model.check()
    except ValueError as error:
        raise Fault(str(error).lower().rstrip(".")) from None
    return model
