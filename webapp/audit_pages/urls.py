from django.urls import path

from webapp.audit_pages import views

urlpatterns = [
    path("audit/", views.trail, name="audit"),
    path("audit/filter/", views.search, {"page": "audit"}, name="audit-filter"),
    path("audit/trail.csv", views.download, {"kind": "csv"}, name="audit-csv"),
    path("audit/trail.xlsx", views.download, {"kind": "xlsx"}, name="audit-xlsx"),
    path("audit/patient/", views.patient, name="audit-patient"),
    path("audit/patient/summary.csv", views.download, {"kind": "summary"}, name="audit-summary"),
    path("audit/patient/find/", views.search, {"page": "audit-patient"}, name="audit-find"),
]
