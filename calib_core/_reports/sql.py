"""A calibrator as a SQL expression, using only CASE, arithmetic, LN and EXP."""

from itertools import pairwise

from calib_core._analysis.calibrator import Recipe
from calib_core._data.errors import InputError
from calib_core._data.types import Floats

MOST_SQL_CLASSES = 100  # the expression grows with the square of this


def _name(column: str) -> str:
    return '"' + column.replace('"', '""') + '"'


def _float(value: float) -> str:
    """With an exponent, so that no database takes it for an integer or a fixed-point number."""
    text = repr(float(value))
    text = text if "e" in text else f"{text}e0"
    return f"({text})" if value < 0 else text


def _exp(x: str) -> str:
    # Some databases raise an error where EXP would overflow or underflow.
    return f"EXP(CASE WHEN {x} > 700 THEN 700 WHEN {x} < -700 THEN -700 ELSE {x} END)"


def _expit(x: str) -> str:
    return f"(1e0 / (1e0 + {_exp(f'(-{x})')}))"


def _softplus(x: str) -> str:
    return f"(CASE WHEN {x} > 700 THEN {x} ELSE LN(1e0 + {_exp(x)}) END)"


def _softmax(logits: list[str], which: int, temperature: float = 1.0) -> str:
    leads = (f"(({other} - {logits[which]}) / {_float(temperature)})" for other in logits)
    return f"(1e0 / ({' + '.join(map(_exp, leads))}))"


def _interpolated(x: str, scores: Floats, values: Floats) -> str:
    knots = list(zip(scores.tolist(), values.tolist(), strict=True))
    cases = [f"WHEN {x} <= {_float(knots[0][0])} THEN {_float(knots[0][1])}"]
    for (x0, y0), (x1, y1) in pairwise(knots):
        rise = (
            f" + {_float(y1 - y0)} * ({x} - {_float(x0)}) / {_float(x1 - x0)}" if y1 != y0 else ""
        )
        cases.append(f"WHEN {x} < {_float(x1)} THEN {_float(y0)}{rise}")
    cases.append(f"WHEN {x} >= {_float(knots[-1][0])} THEN {_float(knots[-1][1])}")
    return "\n  ".join(["CASE", *cases]) + "\nEND"


def expression(recipe: Recipe) -> str:
    """One expression or, for a multiclass temperature, a SELECT list with one for each class."""
    fitted = recipe.map
    if len(recipe.columns) > MOST_SQL_CLASSES:
        raise InputError(
            f"SQL is written for up to {MOST_SQL_CLASSES} classes. Use the JSON calibrator."
        )
    columns = [
        f"({_name(c)} / 100e0)" if recipe.scale == "percent" else _name(c) for c in recipe.columns
    ]
    if recipe.multiclass:
        return _all_classes(recipe, columns)
    x = columns[recipe.positive or 0]
    if recipe.positive is not None and recipe.scale == "logit":
        x = _softmax(columns, recipe.positive)
    if fitted.knots:
        return _interpolated(x, *fitted.knots)
    if fitted.method == "none":
        return _expit(x) if fitted.scale == "logit" else x
    if fitted.scale == "probability":
        p = (
            f"(CASE WHEN {x} = 0 THEN {_float(fitted.floor)} WHEN {x} = 1 THEN "
            f"{_float(1 - fitted.floor)} ELSE {x} END)"
        )
        log_p, minus_log_q = f"LN({p})", f"(-LN(1e0 - {p}))"
        logit = f"LN({p} / (1e0 - {p}))"
    else:
        logit, log_p, minus_log_q = x, f"(-{_softplus(f'(-{x})')})", _softplus(x)
    first, *rest = map(_float, fitted.coefficients)
    if fitted.method == "temperature":
        return _expit(f"({logit} / {first})")
    terms = zip(rest, [logit] if fitted.method == "platt" else [log_p, minus_log_q], strict=True)
    return _expit(f"({' + '.join([first, *(f'{slope} * {term}' for slope, term in terms)])})")


def _all_classes(recipe: Recipe, columns: list[str]) -> str:
    fitted, values = recipe.map, columns
    if fitted.method != "none" or fitted.scale == "logit":
        if fitted.scale != "logit":
            columns = [
                f"LN(CASE WHEN {c} = 0 THEN {_float(fitted.floor)} ELSE {c} END)" for c in columns
            ]
        values = [_softmax(columns, i, *fitted.coefficients) for i in range(len(columns))]
    names = (_name(f"calibrated_{name}") for name in recipe.classes)
    return ",\n".join(f"{value} AS {name}" for value, name in zip(values, names, strict=True))
