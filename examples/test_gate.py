"""A gate for pytest: it fails, with Accord's summary, unless the audit in accord.toml passes."""

import accord


def test_model_can_be_released() -> None:
    accord.testing.assert_passes(accord.audit(config="accord.toml"))
