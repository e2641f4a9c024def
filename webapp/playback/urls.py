from django.urls import include, path

from webapp.playback import views

OF_RECORDING = [
    path("", views.open_recording),
    path("state", views.state),
    path("video.mp4", views.video, name="video"),
    path("batches/<int:step>/<int:position>", views.batch),
    path("masks/<int:chunk>", views.masks),
]

urlpatterns = [
    path("results/<int:pk>/playback/", views.curve, name="playback"),
    path("results/<int:pk>/playback/playing", views.playing),
    path("results/<int:pk>/playback/<int:recording>/", include(OF_RECORDING)),
    path("results/<int:pk>/frames/<int:row>.jpg", views.frame, name="frame"),
]
