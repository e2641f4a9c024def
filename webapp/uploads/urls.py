from django.urls import path

from webapp.uploads import views

urlpatterns = [
    path("upload/", views.upload_page, name="upload"),
    path("upload/recent/", views.recent, name="upload-recent"),
    path("upload/patients/", views.patients, name="upload-patients"),
    path("upload/begin/", views.begin, name="upload-begin"),
    path("upload/<int:pk>/from/<int:offset>", views.part, name="upload-part"),
    path("upload/<int:pk>/cancel/", views.cancel, name="upload-cancel"),
]
