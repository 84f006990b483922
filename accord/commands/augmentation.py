"""`accord augment`: compare methods of handling class imbalance on untouched test rows."""

from accord.checks.context import EvaluationContext
from accord.commands.context import get_resolved_settings
from accord.commands.execution import CommandOutput
from accord.commands.slice_commands import load_slice_inputs
from accord.diagnosis.augmentation_headline import format_augmentation_headline
from accord.errors import InputError, format_option
from accord.estimates.augmentation import AugmentationStudy
from accord.estimates.gains import MethodComparison
from accord.estimates.row_scoring import raise_on_failure
from accord.harness.cross_validation import cross_predict
from accord.io.readers import Source
from accord.options import Options
from accord.results.augmentation import AugmentationResult
from accord.results.commands import SetSummary
from accord.synthetic.constraints import find_violations, parse_constraints


def run_augment(train: Source, test: Source, options: Options) -> CommandOutput:
    """Refit every model under each method, and recommend a method for the focus model."""
    _require_refittable_options(options)
    inputs = load_slice_inputs(train, test, options)
    context, dataset = inputs.context, inputs.context.dataset
    _require_refittable_classifier(context)
    study, metric = create_study(context, options), context.settings.metric
    # The model is selected on the training set, so the test set selects only among methods.
    focus_model = context.select_focus_model(study.unchanged.splits["train"])
    predictions = study.predict_methods(inputs.generator_names, options.epochs)
    comparison = MethodComparison(metric, predictions.methods)
    gains, recommended = comparison.summarize_gains(), comparison.recommend_method(focus_model)
    result = AugmentationResult(
        headline=format_augmentation_headline(
            {gain.method: gain for gain in gains if gain.model == focus_model},
            comparison.list_candidates(focus_model),
            recommended,
            metric,
        ),
        metric=metric.name,
        higher_is_better=metric.higher_is_better,
        focus_model=focus_model,
        sets={split.name: SetSummary(row_count=len(split)) for split in dataset.splits.values()},
        augmentation=gains,
        recommended=recommended,
    )
    notices = [*inputs.notices, *predictions.notices]
    if violation_count := find_violations(study.train.table, study.constraints).sum():
        notices.append(
            f"Training rows that violate a constraint: {violation_count:,}. They are kept, and "
            "oversample copies them. Every synthetic row satisfies all constraints."
        )
    if metric.is_one_sided:
        notices.append(
            f"Predicting one class more often improves {metric.label} at the expense of the other "
            "errors. To count both, use --metric f1 or --cost."
        )
    return CommandOutput(
        dataset=dataset,
        result=result,
        notices=notices,
        resolved_settings=get_resolved_settings(context),
    )


def create_study(context: EvaluationContext, options: Options) -> AugmentationStudy:
    """Cross-validate the models on the unchanged training set."""
    train, test = context.dataset.splits["train"], context.dataset.splits["test"]
    constraints = parse_constraints(options.constraint, context.dataset.schema)
    unchanged = cross_predict(context.harness, [train, test])
    raise_on_failure(unchanged.failures)
    return AugmentationStudy(
        harness=context.harness,
        metric=context.settings.metric,
        train=train,
        test=test,
        unchanged=unchanged,
        constraints=constraints,
    )


def _require_refittable_options(options: Options) -> None:
    if options.predictions:
        raise InputError(
            f"augment refits models, which {format_option('predictions')} does not allow. Pass "
            f"{format_option('model')}, or list those columns in {format_option('ignore')} to use "
            "the ten reference models."
        )
    if any(table is not None for table in options.generator.values()):
        raise InputError(
            "augment fits each generator inside the training folds, so "
            f"{format_option('generator')} takes names here, and no rows generated elsewhere."
        )


def _require_refittable_classifier(context: EvaluationContext) -> None:
    target, model = context.dataset.schema.target, context.harness.user_model
    if not target.classes:
        raise InputError(
            f"augment balances classes, but {target.name!r} is a regression target. "
            f"If its values are classes, pass {format_option('task', 'multiclass')}."
        )
    if model is not None and not model.can_refit:
        raise InputError(
            f"augment must refit your model, but {model.refit_obstacle}. "
            f"Pass an estimator that can be refitted, or omit {format_option('model')}."
        )
