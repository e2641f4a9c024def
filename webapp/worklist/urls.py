from django.urls import path

from webapp.worklist import views

urlpatterns = [
    path("", views.study_list, name="study-list"),
    path("studies/<int:pk>/retry/", views.retry, name="study-retry"),
]
