"""The options of the commands that train and use classifiers."""

import argparse

from ...estimators.kinds import KINDS
from .common import at_least, backend_option, jobs_option, margin_options, plot_option, positive
from .data import data_options

_MODELS = "models:\n" + "\n".join(f"  {name:<18}{kind.summary}" for name, kind in KINDS.items())


def fit_options(command: argparse.ArgumentParser) -> None:
    """The options of `fit`."""
    command.add_argument("--out", metavar="MODEL", help="store the model in this file")
    command.add_argument(
        "--probability", action="store_true", help="let the model give probabilities"
    )
    plot_option(command, "the margins, or the regions if there are two features")
    _model_options(command)


def predict_options(command: argparse.ArgumentParser) -> None:
    """The options of `predict`."""
    command.add_argument("model_file", metavar="MODEL", help="a file written by `fit --out`")
    command.add_argument("--scores", action="store_true", help="add each class's score")
    command.add_argument("--probability", action="store_true", help="add each class's probability")
    command.add_argument(
        "--distance", action="store_true", help="add each row's distance to the boundary"
    )
    command.add_argument("--out", metavar="FILE", help="write to this file instead of stdout")
    data_options(command, training=False)


def cv_options(command: argparse.ArgumentParser) -> None:
    """The options of `cv`."""
    _model_options(command)


def front_options(command: argparse.ArgumentParser) -> None:
    """The options of `front`."""
    plot_option(command, "the front")
    command.add_argument("--points", type=at_least(2), metavar="N", help="at most (default: 50)")
    command.add_argument(
        "--floor",
        type=positive,
        metavar="SHARE",
        help="the share of its margin under (O) that every pair keeps (default: 0.01)",
    )
    command.add_argument("--csv", metavar="FILE", help="write every point's margins here")
    jobs_option(command)
    margin_options(command)
    backend_option(command)
    data_options(command)


def _model_options(command: argparse.ArgumentParser) -> None:
    command.epilog = _MODELS
    command.add_argument(
        "--folds", type=at_least(2), default=5, metavar="N", help="to cross-validate (default: 5)"
    )
    command.add_argument(
        "--groups", metavar="COL", help="keep rows that share this, such as a subject, in one fold"
    )
    jobs_option(command)
    group = command.add_argument_group("model")
    add = group.add_argument
    add("--model", choices=KINDS, default="geometric", metavar="KIND", help="default: geometric")
    margin_options(group, search=True)
    add("--method", help="for geometric: pareto (default), functional, maximin, epsilon or hybrid")
    add("--kernel", help="for geometric: linear (default), rbf or poly")
    add("--inside", metavar="CLASS", help="the class that a surface encloses")
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="any other parameter of the estimator, such as n_planes=3; repeatable",
    )
    add("--unlabelled", metavar="TEXT", help="a label that stands for none, such as 0 or -1")
    add("--seed", type=at_least(0), default=0, metavar="N", help="for restarts and folds")
    backend_option(group)
    data_options(command)
