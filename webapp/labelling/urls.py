from django.urls import path, re_path

from webapp.labelling import round_views, views
from webapp.labelling.export import views as export_views
from webapp.labelling.scales import KINDS

KIND = f"(?P<kind>{'|'.join(KINDS)})"

urlpatterns = [
    path("labelling/", views.label, name="labelling"),
    re_path(f"^labelling/{KIND}/$", views.label, name="label"),
    re_path(f"^labelling/{KIND}/next/$", views.queue, name="label-queue"),
    path("labelling/questions/<int:pk>/", views.answer, name="label-answer"),
    path("labelling/pictures/<int:pk>/", views.picture, name="label-picture"),
    path("labelling/rounds/", round_views.round_list, name="rounds"),
    path("labelling/rounds/new/", round_views.new_round, name="new-round"),
    path("labelling/rounds/<int:pk>/", round_views.round_page, name="round"),
    path("labelling/rounds/<int:pk>/score/", round_views.score_page, name="round-score"),
    path("labelling/rounds/<int:pk>/next/", round_views.queue, name="round-queue"),
    path("labelling/rounds/<int:pk>/close/", round_views.close, name="round-close"),
    path("labelling/clips/<int:pk>/", round_views.score, name="clip-score"),
    path("labelling/clips/<int:pk>/video/", round_views.video, name="clip-video"),
    path("labelling/export/", export_views.export_page, name="labels-export"),
    path("labelling/export/<int:pk>/", export_views.download, name="labels-export-download"),
    path("labelling/export/<int:pk>/delete/", export_views.delete, name="labels-export-delete"),
]
