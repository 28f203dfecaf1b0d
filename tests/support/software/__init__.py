"""Real site software on loopback: MediaWiki, WordPress and a Django project. None of it reaches another host."""

from tests.support.software.catalogue import Catalogue
from tests.support.software.mediawiki import MediaWiki
from tests.support.software.wordpress import WordPress

__all__ = ["Catalogue", "MediaWiki", "WordPress"]
