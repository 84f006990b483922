"""The conventional audit of a binary task: python -m benchmarks.manual_audit TRAIN TEST TARGET.

Ten models with scikit-learn's defaults are cross-validated within each set, on all cores. The
fold scores and the tests that reject their equality are printed as JSON.
"""

import json
import sys

import pandas as pd
from scipy import stats
from sklearn.model_selection import StratifiedKFold, cross_validate
from sklearn.utils import all_estimators

from benchmarks.models import create_pipeline

ESTIMATOR_NAMES = (
    "DummyClassifier",
    "LogisticRegression",
    "LinearDiscriminantAnalysis",
    "GaussianNB",
    "SVC",
    "MLPClassifier",
    "KNeighborsClassifier",
    "DecisionTreeClassifier",
    "RandomForestClassifier",
    "HistGradientBoostingClassifier",
)


def main() -> None:
    train_path, test_path, target = sys.argv[1:]
    tables = {"train": pd.read_csv(train_path), "test": pd.read_csv(test_path)}
    estimator_classes = dict(all_estimators("classifier"))
    fold_scores: dict[str, dict[str, list[float]]] = {"train": {}, "test": {}}
    rejections = []
    for name in ESTIMATOR_NAMES:
        for set_name, table in tables.items():
            cv_results = cross_validate(
                create_pipeline(estimator_classes[name]()),
                table.drop(columns=target),
                table[target],
                cv=StratifiedKFold(shuffle=True, random_state=0),
                scoring="roc_auc",
                n_jobs=-1,
            )
            fold_scores[set_name][name] = cv_results["test_score"].tolist()
        for test in (stats.ttest_ind, stats.ks_2samp, stats.levene):
            if test(fold_scores["train"][name], fold_scores["test"][name]).pvalue < 0.05:
                rejections.append([name, test.__name__])
    print(json.dumps(fold_scores | {"rejected": rejections}))


if __name__ == "__main__":
    main()
