from django.urls import path

from webapp.recalls import views

urlpatterns = [
    path("recalls/", views.recall_list, name="recalls"),
    path("recalls/list.csv", views.recall_file, {"kind": "csv"}, "recalls-csv"),
    path("recalls/list.xlsx", views.recall_file, {"kind": "xlsx"}, "recalls-xlsx"),
    path("recalls/<int:pk>/", views.recall_page, name="recall"),
    path("recall-intervals/", views.intervals_page, name="recall-intervals"),
]
