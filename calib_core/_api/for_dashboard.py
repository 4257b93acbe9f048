"""What the dashboard needs beyond the public API: wording shared with the reports, and progress.

The dashboard ships with the package, so none of this has to be kept for other programs.
"""

from calib_core._analysis.classes import class_answer
from calib_core._analysis.findings import MODEL_CODES, PLATEAU_CODES
from calib_core._analysis.groups import group_answer
from calib_core._analysis.model_findings import unused_sentence
from calib_core._analysis.plateau_text import mode_sentence, resolution_sentence, tolerance_sentence
from calib_core._analysis.recalibration import METHOD_NAMES
from calib_core._api.calibrator import apply_to_file
from calib_core._data.errors import counted, quote
from calib_core._data.predictions import SCALES, TOP_LABEL
from calib_core._figures.style import CHART_CONFIG, FAILED, SPARSE, VERY_SPARSE, tint
from calib_core._reports import display, provenance
from calib_core._reports.recalibration_report import parameters
from calib_core._reports.sql import MOST_SQL_CLASSES
from calib_core._reports.terms import HELP, HIGHLIGHTS
from calib_core._stats.progress import watching

__all__ = [
    "CHART_CONFIG",
    "FAILED",
    "HELP",
    "HIGHLIGHTS",
    "METHOD_NAMES",
    "MODEL_CODES",
    "MOST_SQL_CLASSES",
    "PLATEAU_CODES",
    "SCALES",
    "SPARSE",
    "TOP_LABEL",
    "VERY_SPARSE",
    "apply_to_file",
    "class_answer",
    "counted",
    "display",
    "group_answer",
    "mode_sentence",
    "parameters",
    "provenance",
    "quote",
    "resolution_sentence",
    "tint",
    "tolerance_sentence",
    "unused_sentence",
    "watching",
]
