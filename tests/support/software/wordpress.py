"""Debian's WordPress on MariaDB, with links such as `/2024/03/tides/`."""

import getpass
import secrets
import socket
from contextlib import ExitStack
from pathlib import Path

import httpx

from tests.support.servers import Server
from tests.support.software.base import UNPACKED, PhpServer, prose

POSTS = ["Tides", "Lighthouses", "Knots", "Charts", "Harbours", "Pilotage", "Anchoring", "Fog signals", "Dredging"]
POSTS += ["Ferries", "Sextants", "Salvage", "Buoyage", "How to delete a waypoint"]
PAGES = ["About", "Contact"]


class MariaDB(Server):
    """Listens on a Unix socket only, and has no accounts."""

    def command(self):
        (self.folder / "data/wordpress").mkdir(parents=True, exist_ok=True)
        paths = [f"--datadir={self.folder}/data", f"--socket={self.folder}/socket", f"--user={getpass.getuser()}"]
        small = ["--innodb-log-file-size=4M", "--innodb-flush-log-at-trx-commit=0", "--innodb-use-native-aio=0"]
        return ["/usr/sbin/mariadbd", "--no-defaults", "--skip-networking", "--skip-grant-tables", *paths, *small]

    def answers(self):
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(f"{self.folder}/socket") == 0


class WordPress(PhpServer):
    """A blog of 14 posts, two pages and a front page. `posts` has the URL of each post and page, by its id.

    Sign in at `/wp-login.php`: fill `#user_login` and `#user_pass`, and click `#wp-submit`.
    Stop `database` to get WordPress's own error page.
    """

    root = UNPACKED / "usr/share/wordpress"

    def __enter__(self):
        self.posts, self._secret = {}, secrets.token_hex()
        with ExitStack() as running:
            self.database = running.enter_context(MariaDB())
            self._lay_out()
            super().__enter__()
            running.push(super().__exit__)
            self._install()
            self._running = running.pop_all()
        return self

    def __exit__(self, *_):
        self._running.close()

    def call(self, function, *arguments):
        """What one of WordPress's PHP functions returns, such as `call("update_option", "blog_public", 0)`."""
        reply = httpx.post(f"{self.url}/{self._secret}", json=[function, arguments], timeout=60, trust_env=False)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def add(self, title, content=None, **fields):
        """Publishes a post and returns its id. `fields` are `wp_insert_post`'s, such as `post_status="private"`."""
        content = content or f"<p>{prose(title)}</p><h2>In practice</h2><p>{prose(title + ' in practice')}</p>"
        post = {"post_title": title, "post_content": content, "post_status": "publish", "post_author": 1}
        return self._note(self.call("wp_insert_post", post | fields))

    def edit(self, post, content=None, **fields):
        self._note(self.call("wp_update_post", {"ID": post} | ({"post_content": content} if content else {}) | fields))

    def move(self, post, slug):
        """Gives the post a new URL, to which WordPress redirects the old one."""
        self.edit(post, post_name=slug)

    def delete(self, post):
        self.call("wp_delete_post", post, True)
        del self.posts[post]

    def sign_out_everyone(self):
        self.call("delete_metadata", "user", 0, "session_tokens", "", True)

    def _note(self, post):
        assert post, "WordPress refused the post"
        self.posts[post] = self.call("get_permalink", post)
        return post

    def _lay_out(self):
        """WordPress reads its settings from its own folder, so each blog gets a folder of links to the package."""
        home = self.folder / "wordpress"
        (home / "wp-content").mkdir(parents=True)
        for entry in self.root.iterdir():
            if entry.name not in ("wp-config.php", "wp-content"):
                (home / entry.name).symlink_to(entry)
        (home / "wp-content/themes").symlink_to(self.root / "wp-content/themes")
        (home / "wp-config.php").write_text("<?php $table_prefix = 'wp_'; require_once ABSPATH . 'wp-settings.php';")
        self.env = [f"SITE={self.url}", f"SOCKET={self.database.folder}/socket", f"SECRET={self._secret}"]
        (self.folder / "router.php").write_text(Path(__file__).with_suffix(".php").read_text())

    def _install(self):
        self.call("wp_install", "Harbour Notes", self.username, "keeper@example.com", True, "", self.password)
        options = {"permalink_structure": "/%year%/%monthnum%/%postname%/", "posts_per_page": 5, "show_avatars": 0}
        for option in (options | {"default_pingback_flag": 0, "default_ping_status": "closed"}).items():
            self.call("update_option", *option)
        for sample in (1, 2, 3):
            self.call("wp_delete_post", sample, True)
        self.call("flush_rewrite_rules", False)
        categories = [self.call("wp_create_category", name) for name in ("Navigation", "Ports")]
        for n, title in enumerate(POSTS):
            filed = {"post_category": [categories[n % 2]], "tags_input": [f"topic{n % 3}", f"series{n % 4}"]}
            post = self.add(title, post_date=f"2024-{n // 4 + 1:02}-{n + 1:02} 12:00:00", **filed)
            if n < 3:
                comment = {"comment_author": "A reader", "comment_content": prose(f"comment {n}", 1)}
                self.call("wp_insert_comment", {"comment_post_ID": post} | comment)
        pages = [self.add(title, post_type="page") for title in PAGES]
        menu = self.call("wp_create_nav_menu", "Main")
        for page in pages:
            item = {"object-id": page, "object": "page", "type": "post_type", "status": "publish"}
            self.call("wp_update_nav_menu_item", menu, 0, {f"menu-item-{key}": value for key, value in item.items()})
        self.call("set_theme_mod", "nav_menu_locations", {"primary": menu})
