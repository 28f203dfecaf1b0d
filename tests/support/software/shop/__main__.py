"""Creates the shop's database in the working folder, unless it is there, and serves the shop."""

import os
import sys

from django.core.management import call_command
from django.core.servers.basehttp import run
from django.core.wsgi import get_wsgi_application


def fill(username, password, count):
    from django.contrib.auth.models import User
    from shop.models import Product

    call_command("migrate", run_syncdb=True, verbosity=0)
    if User.objects.exists():
        return
    User.objects.create_superuser(username, password=password)
    for n in range(1, count + 1):
        colour, kind = ["red", "green", "blue"][n % 3], ["lantern", "compass", "anchor", "rope", "chart"][n % 5]
        text = f"Model {n} is a {colour} {kind} that weighs {n * 35} grams. It is made to last {n + 2} seasons at sea."
        Product.objects.create(name=f"{kind.title()} {n}", colour=colour, price=f"{n * 7}.50", description=text)


host, port, username, password, count = sys.argv[1:]
os.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings"
application = get_wsgi_application()
fill(username, password, int(count))
run(host, int(port), application, threading=True)
