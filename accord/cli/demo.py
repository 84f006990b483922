"""Each command on a table that scikit-learn ships.

The diabetes table is from Efron and others, and the breast cancer table from Wolberg and others.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from accord.api.commands import COMMANDS
from accord.api.generation import drift
from accord.cli.runner import execute_with_progress, handle_errors, print_report
from accord.errors import match_choice

TARGET = "diagnosis"
RADIUS_COLUMN = "mean_radius"
TRAIN_ROW_COUNT = 340


@dataclass(frozen=True)
class Example:
    command: str
    title: str
    arguments: dict[str, Any]


def create_leak_example() -> Example:
    """Return an audit of a table whose minority class was oversampled before the split."""
    import pandas as pd
    from sklearn.datasets import load_diabetes

    source = load_diabetes(as_frame=True, scaled=False)
    is_fast = source.target > source.target.quantile(0.7)
    table = source.data.assign(progression=is_fast.map({True: "rapid", False: "gradual"}))
    copies = table[is_fast].sample(len(table) - 2 * is_fast.sum(), replace=True, random_state=0)
    table = pd.concat([table, copies]).sample(frac=1, random_state=0)
    return Example(
        "audit",
        "442 diabetes patients, oversampled to balance the classes and then split",
        {"train": table, "target": "progression", "test_size": 0.3},
    )


def generate_examples() -> Iterator[Example]:
    from sklearn.datasets import load_breast_cancer

    yield create_leak_example()
    source = load_breast_cancer(as_frame=True)
    table = source.data.iloc[:, :10].rename(columns=lambda name: name.replace(" ", "_"))
    table[TARGET] = source.target_names[source.target]
    table = table.sample(frac=1, random_state=0)
    train, test = table[:TRAIN_ROW_COUNT], table[TRAIN_ROW_COUNT:]
    split = {"train": train, "test": test, "target": TARGET}
    yield Example("audit", "569 tumours, split at random", split)
    yield Example(
        "audit",
        "The same split, but the test set has diameters instead of radii",
        split | {"test": test.assign(**{RADIUS_COLUMN: test[RADIUS_COLUMN] * 2})},
    )
    accuracy = split | {"metric": "accuracy"}
    yield Example("subgroups", "Accuracy by size of tumour", accuracy | {"by": RADIUS_COLUMN})
    yield Example("shift", "If tumours were larger", accuracy | {"shift": f"{RADIUS_COLUMN}=+2"})
    yield Example(
        "generators", "Can synthetic rows replace the test set?", split | {"generator": "trees"}
    )
    is_kept = (train[TARGET] == "benign") | (train.index % 6 == 0)
    yield Example(
        "augment",
        "Five in six malignant tumours are missing from the training set",
        split | {"train": train[is_kept], "metric": "balanced_accuracy"},
    )
    yield Example(
        "synthesize",
        "A thousand malignant tumours",
        {"data": table, "rows": 1000, "where": f"{TARGET}=malignant"},
    )
    growth = {"column": RADIUS_COLUMN, "target": TARGET, "steady": 3, "drifting": 3, "rate": 0.3}
    yield Example(
        "drift", "Three steady years, then three of ever larger tumours", growth | {"data": test}
    )
    stream = drift(test, **growth)  # type: ignore[arg-type]
    yield Example(
        "monitor",
        "That stream, year by year",
        split | {"stream": stream, "time": "date", "every": "year"},
    )


def run_demo(command: str, output_paths: Sequence[str], debug: bool) -> int:
    """Run and print the examples of `command`, or of `all` commands."""

    def run_examples() -> int:
        selected = match_choice(command, [*COMMANDS, "all"], "There is no demo of")
        for example in generate_examples():
            if selected in (example.command, "all"):
                print(f"\n=== accord {example.command}: {example.title} ===\n", flush=True)
                arguments = example.arguments | {"out": list(output_paths)}
                print_report(execute_with_progress(COMMANDS[example.command], arguments))
        return 0

    return handle_errors(run_examples, debug)
