"""Links that would sign a user out, delete something or unsubscribe, if they were requested with credentials.

Such a link names the action and little else, in its address or its text. An article's title says more.
"""

import re
import unicodedata
from functools import lru_cache
from urllib.parse import unquote_plus

from common.urls import mask
from common.urls.shapes import parameters, split
from common.words import UNSPACED
from models.errors import Skipped

# Phrases are spelled in lower case, without spaces or punctuation.
_SIGNING_OUT = """logout logoff signout signoff logmeout signmeout endsession killsession destroysession
closesession abmelden abmeldung ausloggen déconnexion déconnecter cerrarsesión cerrarlasesión desconectar
desconectarse desconexión terminarsessão encerrarsessão deslogar disconnetti disconnettiti disconnessione uitloggen
afmelden loggaut loggut logud logaf kirjauduulos wyloguj wylogowanie odhlásit odhlásiť odhlášení kijelentkezés
deconectare odjava odjavi atsijungti çıkışyap oturumukapat đăngxuất выйти вийти изход αποσύνδεση התנתק התנתקות
تسجيلالخروج लॉगआउट साइनआउट ออกจากระบบ ログアウト サインアウト ログオフ 退出登录 退出登入 登出 注销 註銷 로그아웃"""
_LEAVING = """disconnect unsubscribe unsub optout abbestellen austragen désabonner désabonnement désinscription
désinscrire darsedebaja darmedebaja cancelarsuscripción cancelarlasuscripción desuscribirse cancelarinscrição
cancelarassinatura cancelarsubscrição descadastrar disiscriviti annullaiscrizione annullaliscrizione uitschrijven
avregistrera avprenumerera afmeld meldav peruutatilaus wypisz leiratkozás dezabonare aboneliktençık hủyđăngký
berhentiberlangganan отписаться відписатися απεγγραφή إلغاءالاشتراك ยกเลิกการสมัคร 配信停止 配信解除 購読解除 退会
退订 退訂 取消订阅 取消訂閱 구독취소 구독해지 수신거부 탈퇴 회원탈퇴 cancelsubscription cancelmysubscription
cancelmembership closeaccount closemyaccount cancelaccount deactivateaccount emptytrash emptycart"""
# These have everyday meanings too, so they count only where they stand alone.
_LEAVING_ALONE = "exit quit salir sair esci quitter çıkış keluar выход вихід خروج 退出"
_DELETING = """delete del remove destroy erase trash purge revoke discard löschen loeschen lösche entfernen
supprimer suppression effacer eliminar elimina borrar excluir apagar remover deletar cancella rimuovi verwijder
verwijderen radera tabort slet slett fjern poista usuń smazat odstranit vymazať törlés șterge obriši izbriši sil
kaldır xóa hapus удалить видалити изтрий διαγραφή מחק מחיקה حذف हटाएं हटाएँ ลบ 削除 消去 删除 刪除 移除 삭제 🗑"""
# What such links say besides.
_FILLERS = """a the this that my me your all now here click to from of and it permanently forever yes confirm do
move user users member account accounts profile session sessions everywhere devices other customer auth admin my wp
ajax api item items entry post page comment message file record row product order address photo image selected list
mailing newsletter email emails mail notifications subscription data cart special action php asp aspx jsp cgi html
htm se sich jetzt hier vom von mein meinen konto benutzer eintrag beitrag diesen dieses diese mon ma ce cet cette le
la les de du compte mi el este esta cuenta minha conta il mio mijn się z moje из с аккаунта аккаунт системы 账号
帳號 账户 アカウント"""
_DOCUMENTATION = re.compile(
    r"(?:docs?|documentation|wiki|help|manual|guides?|reference|tutorials?|howto|kb|faq|support|blog|articles?|news"
    r"|commands?|glossary|tags?|category)$"
)
_STATIC_PAGE = re.compile(r"(?!.*(?:account|profile|user|cart))\D*\.html?")
_SEARCH_PARAMETERS = ("q", "s", "query", "search", "tag", "title", "term", "topic", "slug")
_CAMEL_JOINT = re.compile(r"(?<=[a-z])(?=[A-Z])")
_SEPARATORS = re.compile(r"[\s!-/:-@\[-`{-~\u00a0-\u00bf\u2000-\u2bff\u3000-\u303f\ufe0f]+")
_ASIDE = re.compile(r"\(.*?\)|\[.*?\]|\S+@\S+")  # As in "Log out (ann)".
_UNSPACED = re.compile(f"[{UNSPACED}]")
_LONGEST_PHRASE = 4  # Words.
_LONGEST_LABEL = 7
_UNSPACED_EXTRA = 3  # Characters, such as a verb's ending.


def _folded(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.casefold().replace("ı", "i").replace("đ", "d"))
    return unicodedata.normalize("NFC", "".join(char for char in letters if not "\u0300" <= char <= "\u036f"))


_SIGNS_OUT, _LEAVES, _LEAVES_ALONE, _DELETES, _FILLS = (
    frozenset(_folded(words).split()) for words in (_SIGNING_OUT, _LEAVING, _LEAVING_ALONE, _DELETING, _FILLERS)
)
_ACTIONS = _SIGNS_OUT | _LEAVES | _DELETES
_TERMS = _DELETES | {"disconnect", "exit", "quit"}  # Programs and devices have commands of these names.
_UNSPACED_ACTIONS = [phrase for phrase in _ACTIONS if _UNSPACED.match(phrase)]
_JOINED = {  # As in `deleteuser` and `dologout`.
    joined for action in _ACTIONS - {"del"} for word in _FILLS if len(action) > 5 and len(word) > 1 and word.isascii()
    for joined in (action + word, word + action)
}  # fmt: skip


def is_unsafe(url: str, label: str = "") -> bool:
    _, segments, query = split(url)
    if _is_article(segments) and not query:
        return False
    for name, value in parameters(url):
        is_value = name not in _SEARCH_PARAMETERS or ":" in unquote_plus(value)
        if _names_action(name) or (is_value and _is_command(value)):
            return True
    return any(map(_names_action, segments)) or _says_action(label, segments, query)


@lru_cache(maxsize=20_000)
def says_sign_out(text: str) -> bool:
    """Whether a label or a part of a URL says "sign out" and nothing else."""
    words = _words(_ASIDE.sub(" ", text).rpartition(":")[2])
    return not _SIGNS_OUT.isdisjoint(("".join(words), "".join(word for word in words if word not in _FILLS)))


def refusal(url: str, *, redirected: bool = False) -> Skipped:
    subject = f"It redirects to {mask(url)}, which" if redirected else mask(url)
    return Skipped("unsafe_link", f"{subject} may sign out, delete or unsubscribe, so it was not requested")


def _is_article(segments: list[str]) -> bool:
    """Whether it is a page of a manual, wiki or blog, which may have any name. `/blog/7/delete` is not."""
    if segments and _DELETES.intersection(_words(segments[-1])) and _STATIC_PAGE.fullmatch("/".join(segments)):
        return True  # It names nothing to delete.
    if len(segments) < 2 or not any(_DOCUMENTATION.match(segment) for segment in segments[:2]):
        return False
    is_about_item = any(segment.isdigit() for segment in segments[-2:]) or ":" in unquote_plus(segments[-1])
    is_manual = any(segment.startswith(("doc", "manual", "reference")) for segment in segments[:2])
    is_file = segments[-1].endswith((".html", ".htm"))
    return not is_about_item and (is_manual or is_file or bool(_DOCUMENTATION.match(segments[-2])))


def _is_command(value: str) -> bool:
    """Whether a parameter's value names an action, as `account/logout` does. An address to return to does not."""
    value = unquote_plus(value)
    return not value.startswith(("/", "http")) and any(map(_names_action, value.split("/")[-2:]))


@lru_cache(maxsize=20_000)
def _names_action(part: str) -> bool:
    """Whether a part of a URL is an action and nothing else."""
    text = unquote_plus(part)
    words = _words(text.rpartition(":")[2])
    return _others(words) == [] or "".join(word for word in words if word not in _FILLS) in _LEAVES_ALONE


def _says_action(label: str, segments: list[str], query: str) -> bool:
    words = _words(_ASIDE.sub(" ", label)) or _words(label)
    if not words or len(words) > _LONGEST_LABEL or "()" in label:  # Brackets mark the name of a function.
        return False
    is_file = not query and bool(_STATIC_PAGE.fullmatch("/".join(segments)))
    if is_file and set(words) - _FILLS <= _TERMS:
        return False  # In a manual, such a link leads to the command's page.
    if "".join(words) in _LEAVES_ALONE:
        return True
    others = _others(words)
    if not others:
        return others is not None
    # "Delete Rope 3" is a button, unless the address spells the same title or is that of a static page.
    name = set(_words(unquote_plus(segments[-1]))) if segments else set()
    is_title = not query and bool(name & {*others, "html", "htm"})
    is_command = words[0] not in (others[0], "a", "the", "del") or (len(words) == 2 and words[1] in _ACTIONS)
    return is_command and len(others) <= 2 and not is_title


def _others(words: list[str]) -> list[str] | None:
    """The words that are neither the action nor fillers or numbers. None if no action is named."""
    for start in range(len(words)):
        for end in range(min(len(words), start + _LONGEST_PHRASE), start, -1):
            if _is_action("".join(words[start:end])):
                rest = words[:start] + words[end:]
                return [word for word in rest if word not in _FILLS and word not in _ACTIONS and not word.isdigit()]
    return None


def _is_action(phrase: str) -> bool:
    if phrase in _ACTIONS or phrase in _JOINED:
        return True
    return not phrase.isascii() and any(
        action in phrase and len(phrase) <= len(action) + _UNSPACED_EXTRA for action in _UNSPACED_ACTIONS
    )


def _words(text: str) -> list[str]:
    return _SEPARATORS.sub(" ", _folded(_CAMEL_JOINT.sub(" ", text[:200]))).split()
