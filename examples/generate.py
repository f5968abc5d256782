"""Write the example tables. They are made up: `python examples/generate.py` makes them again."""

import csv
from datetime import date, timedelta
from pathlib import Path

import numpy as np

PRICE_PER_M2 = {
    "Harbour": 4600,
    "Old Town": 5200,
    "Parkside": 3900,
    "Riverside": 3300,
    "Mill": 2600,
}
PLAN_FEES = {"basic": 12, "plus": 24, "family": 39}


def home(random):
    area = round(random.lognormal(4.45, 0.35))
    district = random.choice(list(PRICE_PER_M2))
    built = random.randint(1900, 2024)
    garden = random.rand() < min(area / 220, 0.9)
    days = random.randint(730)
    age_factor = 1.12 if built >= 2005 else 0.92 if 1950 <= built < 1980 else 1
    price = area * PRICE_PER_M2[district] * age_factor * (1 + days / 15_000) + 30_000 * garden
    return {
        "area": area,
        "bedrooms": max(1, round(area / 32 + random.normal(0, 0.5))),
        "district": district,
        "built": "" if random.rand() < 0.06 else built,
        "garden": "yes" if garden else "no",
        "listed": date(2023, 1, 1) + timedelta(days),
        "price": int(round(price * random.normal(1, 0.05), -3)),
    }


def customer(random):
    months, plan = 1 + int(random.exponential(20)), random.choice(list(PLAN_FEES))
    fee = round(PLAN_FEES[plan] * random.uniform(0.8, 1.3), 2)
    calls = random.poisson(1.4)
    odds = -3 + 3.6 * (calls >= 3) + 3.4 * (months <= 6 and plan != "family") + 2.6 * (fee > 45)
    return {
        "months": months,
        "plan": plan,
        "monthly_fee": fee,
        "support_calls": calls,
        "region": "" if random.rand() < 0.04 else random.choice(["north", "east", "south", "west"]),
        "churned": "yes" if random.logistic() < odds else "no",
    }


if __name__ == "__main__":
    random = np.random.RandomState(0)
    for name, make, count in (
        ("homes", home, 1000),
        ("homes_new", home, 200),
        ("churn", customer, 1000),
        ("churn_new", customer, 200),
    ):
        rows = [make(random) for _ in range(count)]
        with Path(__file__).with_name(f"{name}.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, rows[0], lineterminator="\n")
            writer.writeheader()
            writer.writerows(rows)
