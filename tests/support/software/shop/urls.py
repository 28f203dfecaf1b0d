from django.contrib import admin, auth
from django.contrib.auth.decorators import login_required
from django.contrib.auth.views import LoginView
from django.contrib.staticfiles.views import serve
from django.core.paginator import Paginator
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import path
from shop.models import Product

admin.site.register(Product, list_display=["name", "colour", "price"], list_filter=["colour"])


@login_required
def products(request):
    found = Product.objects.order_by("name" if request.GET.get("sort") == "name" else "id")
    if colour := request.GET.get("colour"):
        found = found.filter(colour=colour)
    page = Paginator(found, 10).get_page(request.GET.get("page"))
    return render(request, "shop/products.html", {"page": page, "colours": ["red", "green", "blue"]})


@login_required
def product(request, number):
    return render(request, "shop/product.html", {"product": get_object_or_404(Product, id=number)})


@login_required
def delete(request, number):
    get_object_or_404(Product, id=number).delete()
    return redirect("/products/")


def sign_out(request):
    auth.logout(request)
    return redirect("/")


urlpatterns = [
    path("", render, {"template_name": "shop/home.html"}),
    path("products/", products),
    path("products/<int:number>/", product),
    path("products/<int:number>/delete/", delete),
    path("accounts/login/", LoginView.as_view()),
    path("accounts/logout/", sign_out),
    path("admin/", admin.site.urls),
    path("static/<path:path>", serve, {"insecure": True}),
]
