from django.urls import path

from scattergather.overview import views

urlpatterns = [
    path("", views.show_home, name="home"),
    path("collections/<slug:slug>", views.show_collection, name="collection"),
]
