"""Tables with text and missing cells, as pandas and scikit-learn take them."""

from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import OneHotEncoder

NUMBERS = [f"x{j}" for j in range(7)]
TEXTS = ["plan", "region", "town"]


def write(path: Path, rows: int, levels: tuple[int, int, int]) -> Path:
    """Writes seven numbers with up to two decimals, one of them often missing, three categories and a class."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {name: random.normal(10 * (j % 3), 3 + j, rows).round(j % 3) for j, name in enumerate(NUMBERS)}
    )
    signal = 0.3 * table["x0"] + 0.1 * table["x1"]
    for name, count in zip(TEXTS, levels, strict=True):
        codes = random.integers(0, count, rows)
        table[name] = np.array([f"{name[:3]}{level}" for level in range(count)])[codes]
        signal += random.normal(size=count)[codes]
    table["label"] = np.where(signal + random.normal(size=rows) > signal.mean(), "yes", "no")
    table.loc[random.random(rows) < 0.05, "x1"] = np.nan
    table.to_csv(path, index=False)
    return path


def train_and_score(path: Path, *, sparse: bool) -> str:
    """Reading text as pandas's categories spares a string for each cell."""
    table = pd.read_csv(path, dtype=dict.fromkeys([*TEXTS, "label"], "category"))
    y = table.pop("label").cat.codes.to_numpy()
    for name in TEXTS:
        table[name] = table[name].cat.codes
    encoder = make_column_transformer(
        (SimpleImputer(add_indicator=True), NUMBERS),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=sparse), TEXTS),
        sparse_threshold=float(sparse),
    )
    x = encoder.fit_transform(table)
    return f"{RidgeClassifier(1e-4).fit(x, y).score(x, y):.2%} right"
