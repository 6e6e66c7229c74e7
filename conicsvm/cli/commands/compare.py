"""`conicsvm compare`."""

from argparse import Namespace
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ...comparison import compare_solvers, format_table, summarize_comparison
from ...comparison.measure import COLUMNS
from ...storage.files import write_atomically
from ..comparison import compare_models, comparison_text, draw_profiles
from ..console import as_json, margin_headings
from ..data import describe, read_data, summary
from ..outputs import PICTURE, SUMMARY, check_outputs, picture_format, render
from ..paper_models import PaperModels

_STYLES: dict[str, Literal["markdown", "latex"]] = {".md": "markdown", ".tex": "latex"}


def run(args: Namespace) -> None:
    """Solve a data set's multiclass models, or CBF files, on each backend, and show the results."""
    inputs = [args.data, *args.more]
    are_programs = _check_options(args, inputs)
    settings: dict[str, Any] = {
        "backends": args.backend,
        "tolerances": args.tol or 1e-6,
        "modes": args.mode or ["fast"],
        "repeats": args.repeats,
        "time_limit": args.time_limit,
        "csv": args.csv,
        "resume": args.resume,
        "n_jobs": args.jobs,
    }
    if are_programs:
        table = compare_solvers(inputs, relax_integers=args.relax_integers, **settings)
        facts, text = {"files": inputs, "results": _results(table)}, comparison_text(table)
    else:
        data = read_data(args)
        models = PaperModels.on(data, args)
        table, baseline = compare_models(models, **settings), models.baseline
        margins = table[margin_headings(baseline.result.pairs)].to_numpy()
        results = zip(_results(table), margins, strict=True)
        facts = describe(data, args.data) | baseline.facts()
        facts["widened_pair"] = [str(name) for name in models.widened_pair or ()]
        facts["results"] = [result | {"margins": own} for result, own in results]
        text = f"{summary(data, args.data)}; {baseline.margin}\n\n{comparison_text(table, models)}"

    figures = summarize_comparison(table)
    if args.summary:
        style = _STYLES[Path(args.summary).suffix.lower()]
        write_atomically(args.summary, format_table(figures, style).encode())
    if args.plot:
        write_atomically(args.plot, render(lambda: draw_profiles(table), args.plot))
    print(as_json(facts | {"summary": figures.to_dict("records")}) if args.json else text)


def _check_options(args: Namespace, inputs: list[str]) -> bool:
    """Refuse what cannot work before any solve, and say whether the inputs are CBF files."""
    check_outputs([(args.csv, None), (args.summary, SUMMARY), (args.plot, PICTURE)], inputs)
    if args.plot:
        picture_format(args.plot)
    if args.summary and Path(args.summary).suffix.lower() not in _STYLES:
        raise ValueError(f"The name of the summary {args.summary} must end in .md or .tex.")
    if args.resume and not args.csv:
        raise ValueError("--resume needs the --csv file of the run to go on with.")
    are_programs = all(name.lower().endswith((".cbf", ".cbf.gz")) for name in inputs)
    if args.more and not are_programs:
        raise ValueError("Give one data set, or any number of files that end in .cbf or .cbf.gz.")
    if are_programs and (args.pair or args.C or args.standardize):
        raise ValueError("--pair, -C and --standardize are for a data set, not for CBF files.")
    return are_programs


def _results(table: pd.DataFrame) -> list[Any]:
    """The rows for JSON, which is the same however many processes ran."""
    return list(table[[name for name in COLUMNS if name != "n_jobs"]].to_dict("records"))
