"""Generated panels and series, and shortcuts to split them and to detect their structure."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from accord.commands.audit_inputs import load_audit_splits
from accord.options import parse_options


def make_panel(entity_count=100, period_count=6, seed=0, intercept_scale=2.0):
    """Each entity has constant attributes and a random intercept."""
    rng = np.random.default_rng(seed)
    entities = pd.DataFrame(
        {
            "ref": rng.permutation(entity_count) + 1,
            "age": rng.integers(18, 80, entity_count),
            "region": rng.choice(list("abcdef"), entity_count),
            "plan": rng.choice(["basic", "plus", "pro"], entity_count),
            "children": rng.poisson(1.5, entity_count),
            "intercept": rng.normal(0, intercept_scale, entity_count),
        }
    )
    table = entities.loc[entities.index.repeat(period_count)].reset_index(drop=True)
    usage, noise = rng.normal(size=(2, len(table))).round(3)
    y = (2 * usage + table.pop("intercept") + 0.5 * noise).round(3)
    return table.assign(usage=usage, year=2010 + table.index % period_count, y=y)


def make_series(row_count=600, seed=0, autocorrelation=0.95):
    """Three features and the noise are AR(1) processes of unit variance."""
    innovations = np.random.default_rng(seed).normal(size=(4, row_count))
    scale = np.sqrt(1 - autocorrelation**2)
    *features, noise = lfilter([scale], [1, -autocorrelation], innovations).round(3)
    table = pd.DataFrame({f"x{index}": values for index, values in enumerate(features)})
    return table.assign(y=(features[0] + noise).round(3))


def add_dates(table):
    return table.assign(day=pd.date_range("2020-01-01", periods=len(table)).strftime("%Y-%m-%d"))


def split_by_mask(table, is_test):
    return table[~is_test].reset_index(drop=True), table[is_test].reset_index(drop=True)


def split_in_order(table):
    return split_by_mask(table, np.arange(len(table)) >= 0.8 * len(table))


def split_at_random(table, seed=0):
    return split_in_order(table.sample(frac=1, random_state=seed))


def load_structured(train, test=None, **options):
    return load_audit_splits(train, test, parse_options({"target": "y"} | options))
