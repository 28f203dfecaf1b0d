"""A Django project with its admin, and a product catalogue behind its login. The project is in `shop/`."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path

from tests.support.software.base import WebServer


class Catalogue(WebServer):
    """`/` is public. `/products/`, its pages and filters, and the paths in `products` need a login, as `/admin/` does.

    Sign in at `/accounts/login/` or `/admin/login/`: fill `#id_username` and `#id_password`, and click `[type=submit]`.
    Signed-in catalogue pages have `#account`, and links that sign out and delete by GET.
    """

    products = tuple(f"/products/{number}/" for number in range(1, 31))

    def command(self):
        arguments = [self.host, str(self.port), self.username, self.password, str(len(self.products))]
        return ["env", f"PYTHONPATH={Path(__file__).parent}", sys.executable, "-m", "shop", *arguments]

    def sql(self, statement, *values):
        """Runs a statement on its database. Products are in `shop_product`."""
        with closing(sqlite3.connect(self.folder / "shop.sqlite3")) as db, db:
            return db.execute(statement, values).fetchall()

    def sign_out_everyone(self):
        self.sql("DELETE FROM django_session")
