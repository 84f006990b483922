"""Models as a user would build them: scikit-learn pipelines on data frames."""

import warnings

from sklearn import ensemble, neural_network
from sklearn.compose import (
    TransformedTargetRegressor,
    make_column_selector,
    make_column_transformer,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

MODEL_NAMES = ("forest", "boosting", "network")

warnings.simplefilter("ignore", ConvergenceWarning)  # the network's `max_iter` is low on purpose


def create_pipeline(estimator: object) -> Pipeline:
    """Return `estimator` after imputation and scaling of numbers, and one-hot encoding."""
    numeric_transformer = make_pipeline(SimpleImputer(), StandardScaler())
    preprocessor = make_column_transformer(
        (numeric_transformer, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )
    return make_pipeline(preprocessor, estimator)


def create_user_model(model_name: str, is_regression: bool, seed: int) -> Pipeline:
    """Return the unfitted pipeline for one of `MODEL_NAMES`."""
    if model_name == "forest":
        if is_regression:
            estimator = ensemble.RandomForestRegressor(50, max_features=0.3, random_state=seed)
        else:
            estimator = ensemble.RandomForestClassifier(50, max_features="sqrt", random_state=seed)
    elif model_name == "boosting":
        estimator = (
            ensemble.HistGradientBoostingRegressor
            if is_regression
            else ensemble.HistGradientBoostingClassifier
        )(max_iter=40, learning_rate=0.15, max_leaf_nodes=15, random_state=seed)
    else:
        estimator = (
            neural_network.MLPRegressor if is_regression else neural_network.MLPClassifier
        )(hidden_layer_sizes=(64,), max_iter=25, learning_rate_init=0.003, random_state=seed)
        if is_regression:
            estimator = TransformedTargetRegressor(estimator, transformer=StandardScaler())
    return create_pipeline(estimator)
