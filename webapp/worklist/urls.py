from django.urls import path

from webapp.worklist import views

urlpatterns = [
    path("", views.study_list, name="study-list"),
    path("studies/search/", views.search, name="study-search"),
    path("studies/reviewer/", views.choose_reviewer, name="study-reviewer"),
    path("studies/<int:pk>/retry/", views.retry, name="study-retry"),
]
