import pytest

import accord
from tests.helpers import HOSTILE_TEXTS, make_dataset, make_splits


def use_hostile_names(table):
    """Put markup and escape codes in the column and category names that every report shows."""
    job_names = dict(zip(("clerk", "nurse", "pilot", "smith"), HOSTILE_TEXTS, strict=False))
    class_names = {"no": HOSTILE_TEXTS[4], "yes": HOSTILE_TEXTS[5]}
    column_names = {"age": "".join(HOSTILE_TEXTS), "job": HOSTILE_TEXTS[0], "y": HOSTILE_TEXTS[5]}
    table = table.assign(job=table["job"].map(job_names), y=table["y"].map(class_names))
    return table.rename(columns=column_names)


@pytest.fixture(scope="session")
def reports(tmp_path_factory):
    """Return a report for each command, from tables with hostile names."""
    train, test = map(use_hostile_names, make_splits((600, 400)))
    age, job, target = train.columns[[0, 3, 5]]
    faulty_test = test.assign(**{age: test[age] * 3, job: test[job] + "!"})
    additional_sets = {HOSTILE_TEXTS[2]: use_hostile_names(make_dataset(200, 1))}
    generators = {HOSTILE_TEXTS[0]: test.assign(**{job: HOSTILE_TEXTS[1]}), "trees": None}
    options = {"target": target, "resamples": 2}

    output_directory = tmp_path_factory.mktemp("reports")
    accord.synthesize(test, 50, out=output_directory / "synthesize.json")
    drift_path = output_directory / "drift.json"
    stream = accord.drift(test, age, target=target, steady=1, drifting=2, rate=0.4, out=drift_path)
    return {
        "audit": accord.audit(train, faulty_test, also=additional_sets, **options),
        "subgroups": accord.subgroups(train, test, by=[job, "sex"], limit=0.99, **options),
        "shift": accord.shift(train, test, sweep=age, **options),
        "generators": accord.generators(train, test, generator=generators, by=[job], **options),
        "augment": accord.augment(train, test, **options),
        "monitor": accord.monitor(
            train, stream, time="date", every="year", retrain=True, **options
        ),
    } | {path.stem: accord.load(path) for path in output_directory.iterdir()}
