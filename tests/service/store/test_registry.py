from concurrent.futures import ThreadPoolExecutor

import pytest

from core.problems import InputError
from service.errors import ConflictError, NotFoundError
from service.store import Draft, Retry
from tests.service.store.drafts import draft, fill


def test_a_version_comes_back_as_it_was_published(store, replica):
    document = bytes(range(256))
    summary = store.publish("m", Draft(document, {"description": "a\0速", "alpha": 0.1 + 0.2}))
    assert list(summary) == ["model", "version", "description", "alpha", "created_at"]
    assert replica.summary("m", 1) == summary
    assert replica.document("m", "1") == document


def test_concurrent_writers_get_consecutive_numbers(store, replica):
    with ThreadPoolExecutor(8) as pool:
        summaries = list(
            pool.map(lambda i: (store, replica)[i % 2].publish("m", draft(str(i))), range(20))
        )
    assert sorted(summary["version"] for summary in summaries) == list(range(1, 21))
    for index, summary in enumerate(summaries):
        assert store.document("m", summary["version"]) == str(index).encode()


def test_a_number_is_never_used_twice(store):
    fill(store)
    store.delete_version("m", 3)
    assert store.resolve("m") == 2
    assert store.publish("m", draft())["version"] == 4
    store.delete_model("m")
    assert store.models() == []
    assert store.publish("m", draft())["version"] == 5


def test_a_failed_write_leaves_nothing(store):
    with pytest.raises(ValueError, match="JSON"):
        store.publish("m", Draft(b"", {"rmse": float("nan")}))
    assert store.publish("m", draft())["version"] == 1


def test_production_answers_when_no_version_is_named(store):
    fill(store)
    store.set_alias("m", "staging", 2)
    assert store.resolve("m") == 3
    store.set_alias("m", "production", 1)
    assert [store.resolve("m", v) for v in (None, "latest", "staging", 2, "2")] == [1, 3, 2, 2, 2]


def test_whatever_names_no_version_is_not_found(store):
    fill(store, count=1)
    for version in (0, 2, -1, 2**31, "9" * 90, "9" * 9000, "beta", "", "\0", "١", "1.0"):
        with pytest.raises(NotFoundError, match="latest version is 1"):
            store.summary("m", version)
    for name in ("M", "", "../m", "m\0", "m\n", "\ud800", "x" * 10_000):
        for act in (store.resolve, store.versions, store.aliases, store.delete_model):
            with pytest.raises(NotFoundError):
                act(name)
    with pytest.raises(InputError, match="name"):
        store.publish("../m", draft())


def test_a_retry_returns_the_first_version(store, replica):
    retry = Retry("key", "same request")
    with ThreadPoolExecutor(4) as pool:
        summaries = list(pool.map(lambda s: s.publish("m", draft(), retry), [store, replica] * 4))
    assert summaries == [store.replay("m", retry)] * 8
    assert len(store.versions("m")) == 1
    with pytest.raises(InputError, match="different request"):
        store.publish("m", draft(), Retry("key", "another request"))
    assert store.publish("m", draft(), Retry("new key", "same request"))["version"] == 2


def test_listings_are_paged_in_byte_order(store):
    for name in ("b", "a-z", "B", "ab"):
        fill(store, name, 2)
    store.set_alias("ab", "production", 1)
    assert [entry["model"] for entry in store.models()] == ["B", "a-z", "ab", "b"]
    (entry,) = store.models(after="a-z", limit=1)
    assert (entry["versions"], entry["aliases"]) == (2, {"production": 1})
    assert entry["latest"]["description"] == "ab2"
    assert "features" not in entry["latest"]
    assert [brief["version"] for brief in store.versions("b", after=1)] == [2]


def test_an_alias_keeps_its_version_from_deletion(store):
    fill(store)
    store.set_alias("m", "production", 2)
    for delete in (lambda: store.delete_version("m", 2), lambda: store.delete_model("m")):
        with pytest.raises(ConflictError, match="'production' points at version 2"):
            delete()
    store.delete_version("m", 1)
    store.delete_alias("m", "production")
    store.delete_model("m")


def test_history_records_every_real_move(store):
    fill(store)
    for version in (1, 2, 2, 1):
        store.set_alias("m", "production", version)
    store.delete_alias("m", "production")
    moves = [(m["previous_version"], m["version"]) for m in store.alias_history("m", "production")]
    assert moves == [(None, 1), (1, 2), (2, 1), (1, None)]
    for act in (store.delete_alias, store.alias_history):
        with pytest.raises(NotFoundError, match="no alias 'beta'"):
            act("m", "beta")
    for alias in ("latest", "12", "a b", ""):
        with pytest.raises(InputError, match="An alias is"):
            store.set_alias("m", alias, 1)


def test_of_racing_promotions_from_one_version_only_one_wins(store, replica):
    fill(store, count=7)
    store.set_alias("m", "production", 1, expected=None)
    with ThreadPoolExecutor(6) as pool:
        tries = [
            pool.submit((store, replica)[v % 2].set_alias, "m", "production", v, 1)
            for v in range(2, 8)
        ]
    (winner,) = [one.result() for one in tries if not isinstance(one.exception(), ConflictError)]
    assert store.aliases("m") == {"production": winner["version"]}
    with pytest.raises(ConflictError):
        store.set_alias("m", "production", 1, expected=None)
