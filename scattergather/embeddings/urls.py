from django.urls import path

from scattergather.embeddings import views

urlpatterns = [
    path("collections/<slug:slug>/meaning", views.choose_model, name="choose-model"),
    path("collections/<slug:slug>/meaning/job", views.control_embedding, name="embedding-job"),
]
