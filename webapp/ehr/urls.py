from django.urls import path

from webapp.ehr import links, views

urlpatterns = [
    path("studies/open/", links.open_study, name="study-link"),
    path("studies/<int:pk>/send/<int:destination_id>/", views.send, name="study-send-record"),
    path("ehr/", views.destination_list, name="destinations"),
    path("ehr/new/", views.edit, name="destination-add"),
    path("ehr/<int:pk>/", views.edit, name="destination"),
    path("ehr/<int:pk>/test/", views.probe, name="destination-test"),
    path("ehr/<int:pk>/remove/", views.remove, name="destination-remove"),
]
