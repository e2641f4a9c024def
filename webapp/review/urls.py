from django.urls import path

from webapp.review.views import documents, editing, page

urlpatterns = [
    path("studies/<int:pk>/", page.study_page, name="study"),
    path("studies/<int:pk>/progress/", page.progress, name="study-progress"),
    path("studies/<int:pk>/correct/", editing.correct, name="study-correct"),
    path("studies/<int:pk>/sign/", editing.sign, name="study-sign"),
    path("studies/<int:pk>/amend/", editing.amend, name="study-amend"),
    path("studies/<int:pk>/discard/", editing.discard, name="study-discard"),
    path("studies/<int:pk>/reanalyse/", editing.reanalyse, name="study-reanalyse"),
    path("studies/<int:pk>/send/", documents.send, name="study-send"),
    path("studies/<int:pk>/report-<int:version>.pdf", documents.report_pdf, name="report-pdf"),
    path("results/<int:pk>/model-card/", page.model_card_page, name="model-card"),
    path(
        "key-frames/<int:pk>.jpg", documents.key_picture, {"layer": "picture"}, name="key-picture"
    ),
    path(
        "key-frames/<int:pk>.png", documents.key_picture, {"layer": "overlay"}, name="key-overlay"
    ),
]
