from django.urls import path

from webapp.rollout import views

urlpatterns = [
    path("models/", views.bundle_list, name="bundles"),
    path("models/add/", views.add, name="bundle-add"),
    path("models/<int:pk>/", views.bundle_page, name="bundle"),
    path("models/<int:pk>/activate/", views.activate, name="bundle-activate"),
    path("models/<int:pk>/roll-back/", views.roll_back, name="bundle-roll-back"),
    path("models/<int:pk>/compare/", views.compare, name="bundle-compare"),
    path("models/comparisons/<int:pk>/", views.comparison_page, name="bundle-comparison"),
    path("models/reanalysis/", views.reanalyse, name="reanalyse"),
    path("models/reanalysis/stop/", views.stop_reanalysis, name="reanalysis-stop"),
]
