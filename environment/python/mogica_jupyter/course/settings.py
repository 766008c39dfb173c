"""nbgrader's settings for Go notebooks."""

import warnings

from nbgrader import preprocessors as stock
from nbgrader.validator import Validator
from traitlets.config import Config

from ..pages import TEMPLATES
from .preprocessors import Grade, HideHiddenChecks, Rebuild, Rehearse


def configure(c: Config) -> None:
    """Add the settings to c."""
    warnings.filterwarnings("ignore", "Object of type .* not in session")  # nbgrader adds it a moment later
    c.ClearSolutions.code_stub = {"go": '// YOUR CODE HERE\npanic("not implemented")'}
    c.Autograde.sanitize_preprocessors = [Rebuild, stock.OverwriteCells, stock.CheckCellMetadata]
    c.Autograde.autograde_preprocessors = [Grade, stock.SaveAutoGrades, stock.AssignLatePenalties]
    c.Autograde.post_convert_hook = "mogica_jupyter.course.autograde.stamp"
    c.GenerateFeedback.preprocessors = [
        HideHiddenChecks,
        stock.ClearMarkScheme,
        stock.GetGrades,
        "nbconvert.preprocessors.CSSHTMLHeaderPreprocessor",
    ]
    c.HTMLExporter.template_file = str(TEMPLATES / "marked.html.j2")
    c.FormgradeExtension.debug = False
    Validator.preprocessors = [Rehearse]  # nbgrader has no setting for this list
