from django.urls import path

from webapp.archives import delivery_views, views
from webapp.peers.models import Destination

urlpatterns = [
    path("peers/", views.peer_list, name="peers"),
    path("peers/new/", views.edit, name="peer-add"),
    path("peers/<int:pk>/", views.edit, name="peer"),
    path("peers/<int:pk>/test/", views.probe, name="peer-test"),
    path("peers/<int:pk>/token/", views.token, name="peer-token"),
    path("peers/<int:pk>/remove/", views.remove, name="peer-remove"),
    path("peers/refused/<int:pk>/", views.settle_caller, name="refused-caller"),
    path("deliveries/", delivery_views.waiting, name="deliveries"),
    path("deliveries/<int:pk>/", delivery_views.change, name="delivery-change"),
    path("deliveries/to/<int:pk>/retry/", delivery_views.retry_all, name="deliveries-retry"),
    path(
        "deliveries/to/record/<int:pk>/retry/",
        delivery_views.retry_all,
        {"model": Destination},
        name="deliveries-retry-record",
    ),
]
