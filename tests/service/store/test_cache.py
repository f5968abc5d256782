import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from service.errors import NotFoundError, UnavailableError
from service.store import ModelCache, Store
from service.store.cache import BYTES_PER_MODEL
from tests.service.store.drafts import draft, fill


class Loader:
    def __init__(self, seconds=0):
        self.calls, self.seconds = [], seconds

    def __call__(self, document):
        self.calls.append(document.decode())
        time.sleep(self.seconds)
        return document.decode()


def test_every_thread_sees_another_process_s_write_at_once(store, replica):
    cache = ModelCache(store, Loader(), 10**9)
    fill(replica, count=2)
    with ThreadPoolExecutor(4) as pool:
        for version in (1, 2) * 5:
            replica.set_alias("m", "production", version)
            assert set(pool.map(cache.get, ["m"] * 12)) == {("m", version, f"m{version}")}
    assert cache.get("m", 1).version == 1
    replica.delete_version("m", 1)
    with pytest.raises(NotFoundError):
        cache.get("m", 1)
    store.publish("m", draft("own write"))
    assert cache.get("m", "latest").model == "own write"


def test_the_least_recently_used_model_goes_first(store):
    fill(store)
    load = Loader()
    cache = ModelCache(store, load, int(2.5 * BYTES_PER_MODEL))
    for version in (1, 2, 1, 3, 1, 2):
        cache.get("m", version)
    assert load.calls == ["m1", "m2", "m3", "m2"]


def test_a_model_past_the_bound_is_loaded_once_for_all_who_wait(store):
    fill(store, count=1)
    load = Loader(seconds=0.05)
    cache = ModelCache(store, load, 1)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(cache.get, ["m"] * 8))
    assert load.calls == ["m1"]


def test_loaded_models_answer_while_postgresql_is_away(postgres, postgres_url):
    with Store(postgres_url) as store:
        fill(store, count=2)
        cache = ModelCache(store, Loader(), 10**9)
        assert cache.get("m").version == 2
        postgres.stop()
        try:
            assert [cache.get("m").version for _ in range(2)] == [2, 2]
            for act in (lambda: cache.get("m", 1), lambda: store.publish("m", draft())):
                with pytest.raises(UnavailableError, match="store is unavailable"):
                    act()
        finally:
            postgres.start()
        store.publish("m", draft())
        assert cache.get("m").version == 3


def test_no_request_gets_an_old_answer_once_the_store_is_back(store, monkeypatch):
    def away(*_):
        raise UnavailableError

    def reconnecting(*asked):
        time.sleep(0.02)
        return Store.resolve(store, *asked)

    fill(store, count=1)
    cache = ModelCache(store, Loader(), 10**9)
    cache.get("m")
    store.publish("m", draft())
    monkeypatch.setattr(store, "resolve", away)
    assert cache.get("m").version == 1
    monkeypatch.setattr(store, "resolve", reconnecting)
    with ThreadPoolExecutor(4) as pool:
        assert {loaded.version for loaded in pool.map(cache.get, ["m"] * 4)} == {2}
