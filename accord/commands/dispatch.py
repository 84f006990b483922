"""Finds the function that runs a command."""

from collections.abc import Callable

from accord.commands.execution import CommandOutput


def load_runner(command: str) -> Callable[..., CommandOutput]:
    """Import only the module of `command`, since each one loads other parts of scikit-learn."""
    match command:
        case "audit":
            from accord.commands.audit import run_audit

            return run_audit
        case "subgroups":
            from accord.commands.subgroups import run_subgroups

            return run_subgroups
        case "shift":
            from accord.commands.shift import run_shift

            return run_shift
        case "generators":
            from accord.commands.generators import run_generators

            return run_generators
        case "augment":
            from accord.commands.augmentation import run_augment

            return run_augment
        case "monitor":
            from accord.commands.monitor import run_monitor

            return run_monitor
        case "synthesize":
            from accord.commands.synthesize import run_synthesize

            return run_synthesize
        case "drift":
            from accord.commands.drift import run_drift

            return run_drift
    raise ValueError(f"Unknown command {command!r}.")
