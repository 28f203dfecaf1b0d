from models.store.crawl import cache


def test_the_oldest_pages_go_when_the_cache_is_over_its_cap(stack):
    keys = [bytes([number]) for number in range(5)]
    with stack.db.transaction() as conn:
        cache.clear(conn)
        for key in keys:
            cache.put(conn, key, {}, bytes(100))
        for cap, kept in ((500, keys), (300, keys[2:]), (299, keys[3:]), (0, [])):
            cache.trim(conn, cap)
            assert [key for key in keys if cache.get(conn, key)] == kept
