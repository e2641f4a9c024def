from django.urls import path

from webapp.studies import views

urlpatterns = [
    path("studies/<int:pk>/patient/", views.correct_patient, name="study-patient"),
    path("studies/<int:pk>/withdraw/", views.withdraw, name="study-withdraw"),
    path("studies/<int:pk>/reinstate/", views.reinstate, name="study-reinstate"),
]
