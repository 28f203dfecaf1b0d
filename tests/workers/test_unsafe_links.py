"""Which links must not be requested with a user's credentials."""

import pytest

from workers.unsafe_links import is_unsafe

UNSAFE = """/logout /accounts/logout/ /users/sign_out /Account/LogOff /log-out.html /signOut.do /auth/signout?x=1
/wp-login.php?action=logout&_wpnonce=1a /index.php?title=Special:UserLogout /wiki/Special:UserLogout /?logout
/?logout=1 /index.php?route=account/logout /ucp.php?mode=logout /LOGOUT /%6Cogout /dologout /abmelden
/d%C3%A9connexion /deconnexion /cerrar-sesion /salir /uitloggen /wyloguj /выход /ログアウト /products/3/delete/
/delete.php?id=3 /deleteItem?id=3 /delete/7 /blog/7/delete /posts/my-trip/delete /account/delete /delete-account
/cart?remove_item=9 /deleteuser?u=1 /post.php?post=3&action=trash /index.php?title=Tides&action=delete
/wiki/Tides/delete /eintrag/4/l%C3%B6schen /unsubscribe?token=a1 /newsletter/unsubscribe/a1b2 /email/opt-out
/docs/a?do=logout /oauth/end_session"""
SAFE = """/ /blog/how-to-delete-a-waypoint /wiki/Deleting_a_waypoint /wiki/Delete /wiki/Delete_key /docs/sql/delete
/docs/api/auth/logout /sql-delete.html /2024/04/why-we-removed-logout/ /help/unsubscribe /search?q=delete
/catalog/outdoor /login?next=/logout /login?loggedout=true /index.php?title=Delete /signs/outdoor /models
/exit-strategy /del-mar-hotels /removals /login /blog/output /tag/delete /articles/delete-files"""


@pytest.mark.parametrize("path", UNSAFE.split())
def test_addresses_that_act(path):
    assert is_unsafe(f"https://example.org{path}")


@pytest.mark.parametrize("path", SAFE.split())
def test_addresses_of_pages(path):
    assert not is_unsafe(f"https://example.org{path}")


@pytest.mark.parametrize(
    "label",
    [
        "Log out",
        "LOG-OUT",
        "Sign out (ann)",
        "Sign out ann@example.org",
        "Log me out",
        "Abmelden",
        "Se déconnecter",
        "Cerrar sesión",
        "Sair",
        "Выйти",
        "ログアウトする",
        "退出登录",
        "로그아웃",
        "تسجيل الخروج",
        "Çıkış Yap",
        "Wyloguj się",
        "Delete",
        "Delete this post",
        "Delete Rope 3",
        "Konto löschen",
        "Supprimer mon compte",
        "Удалить",
        "削除",
        "🗑️",
        "Move to Trash",
        "Unsubscribe from this list",
        "Close my account",
        "Ｌｏｇｏｕｔ",
    ],
)
def test_texts_that_act(label):
    assert is_unsafe("https://example.org/x/7", label)


@pytest.mark.parametrize(
    ("path", "label"),
    [
        ("/p/7", "How to delete a waypoint"),
        ("/p/7", "The DELETE statement"),
        ("/?p=7", "Why users sign out of our app"),
        ("/delete-a-waypoint", "Delete a waypoint"),
        ("/sql-delete.html", "DELETE"),
        ("/ecpg-sql-disconnect.html", "DISCONNECT"),
        ("/library/stdtypes.html", "remove()"),
        ("/wiki/Delete", "Delete"),
        ("/p/7", "ファイルを削除する方法について"),
        ("/p/7", "Exit polls"),
        ("/p/7", "Hotel del Mar"),
        ("/p/7", "Del Mar"),
    ],
)
def test_titles_of_articles(path, label):
    assert not is_unsafe(f"https://example.org{path}", label)
