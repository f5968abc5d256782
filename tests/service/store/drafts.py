from service.store import Draft


def draft(text="tree"):
    return Draft(text.encode(), {"description": text, "rows": 3, "features": []})


def fill(store, name="m", count=3):
    for number in range(1, count + 1):
        store.publish(name, draft(f"{name}{number}"))
