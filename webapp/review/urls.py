from django.urls import path

from webapp.review import views

urlpatterns = [
    path("studies/<int:pk>/", views.study_page, name="study"),
    path("key-frames/<int:pk>.jpg", views.key_picture, {"layer": "picture"}, name="key-picture"),
    path("key-frames/<int:pk>.png", views.key_picture, {"layer": "overlay"}, name="key-overlay"),
]
