"""Write an evaluation as one self-contained page, and as JSON."""

from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ml.evaluation import plots, wording
from ml.evaluation.results import Evaluation


def write_report(evaluation: Evaluation, folder: Path) -> Path:
    """Write evaluation.json and report.html, and return the path of the page."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "evaluation.json").write_text(evaluation.model_dump_json(indent=1), encoding="utf-8")
    pages = Environment(
        loader=PackageLoader("ml.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("report.html").render(
        evaluation=evaluation, wording=wording, plots=plots
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path
