from django.urls import path

from webapp.pulls import views

urlpatterns = [
    path("pulls/", views.pull_list, name="pulls"),
    path("pulls/<int:pk>/", views.pull_page, name="pull"),
    path("pulls/<int:pk>/change/", views.change, name="pull-change"),
]
