"""Write an evaluation as one self-contained page, as JSON, and as tables and figures."""

from collections.abc import Iterator
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from ml.evaluation import plots, wording
from ml.evaluation.cases import case_table, scores_in_words
from ml.evaluation.results import Evaluation
from ml.findings import Procedure
from ml.sheets.writing import Cell, Table, write_table

COLUMNS = [
    *("procedure", "labels", "topic", "title", "part", "class", "measure"),
    *("value", "lowest", "highest", "n", "groups", "note"),
]


def write_report(evaluation: Evaluation, folder: Path) -> Path:
    """Returns the path of the page."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "evaluation.json").write_text(evaluation.model_dump_json(indent=1), encoding="utf-8")
    write_table(folder / "measures.csv", Table("Measures", COLUMNS, _measure_rows(evaluation)))
    (folder / "cases.csv").unlink(missing_ok=True)
    if evaluation.cases:
        write_table(folder / "cases.csv", case_table(evaluation.cases))
    figures = _write_figures(evaluation, folder / "figures")
    pages = Environment(
        loader=PackageLoader("ml.evaluation"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = pages.get_template("report.html").render(
        evaluation=evaluation,
        wording=wording,
        plots=plots,
        figures=figures,
        in_words=scores_in_words,
    )
    path = folder / "report.html"
    path.write_text(page, encoding="utf-8")
    return path


def _measure_rows(evaluation: Evaluation) -> Iterator[list[Cell]]:
    for section in evaluation.sections:
        about = [section.procedure.value, section.label_kind, section.topic, section.title]
        for result in filter(None, [section.overall, *section.parts]):
            for kind, measures in [("", result.measures), *result.per_class.items()]:
                for key, found in measures.items():
                    figures = [
                        found.value,
                        *(found.interval or (None, None)),
                        found.n,
                        found.groups,
                    ]
                    yield [*about, result.name, kind, key, *figures, found.reason or found.method]


def _write_figures(evaluation: Evaluation, folder: Path) -> list[list[bytes]]:
    """Returns the charts of each section. Those of an earlier run are removed."""
    folder.mkdir(exist_ok=True)
    for procedure in Procedure:
        for stale in folder.glob(f"{procedure}-*-*-*.svg"):
            stale.unlink()
    figures: list[list[bytes]] = []
    for section in evaluation.sections:
        figures.append([])
        for chart in section.overall.charts if section.overall else ():
            name = f"{section.procedure}-{section.label_kind}-{section.topic}-{chart.kind}.svg"
            figures[-1].append(plots.draw(chart))
            (folder / name).write_bytes(figures[-1][-1])
    return figures
