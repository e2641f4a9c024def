from django.urls import path

from webapp.quality import editing
from webapp.quality.dashboards import views as dashboards
from webapp.quality.imports import views as imports

_TOPICS = ("scores", "intubation", "withdrawal", "repeats", "agreement", "delivery", "signature")

urlpatterns = [
    path("quality/", dashboards.dashboard, {"topic": "preparation"}, "quality"),
    *(
        path(f"quality/{topic}/", dashboards.dashboard, {"topic": topic}, f"quality-{topic}")
        for topic in _TOPICS
    ),
    path("quality/report/", dashboards.report, name="quality-report"),
    path("quality/figures.xlsx", dashboards.workbook, name="quality-workbook"),
    path("quality/tables/<slug:name>.csv", dashboards.table, name="quality-table"),
    path("quality/studies/", dashboards.studies, name="quality-studies"),
    path("quality/studies.csv", dashboards.studies_file, {"kind": "csv"}, "quality-studies-csv"),
    path("quality/studies.xlsx", dashboards.studies_file, {"kind": "xlsx"}, "quality-studies-xlsx"),
    path("quality/targets/", editing.targets, name="quality-targets"),
    path("quality/endoscopists/", editing.endoscopists, name="quality-endoscopists"),
    path("quality/endoscopists/undo/<int:pk>/", editing.undo_merge, name="quality-undo-merge"),
    path("quality/import/", imports.upload, name="quality-import"),
    path("quality/import/<int:pk>/", imports.preview, name="quality-preview"),
]
