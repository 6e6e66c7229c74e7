"""`conicsvm export`."""

from argparse import Namespace

from ...cbf.writer import cbf_text, write_cbf
from ..console import as_json, visible
from ..data import describe, read_data, summary
from ..outputs import CBF, check_outputs
from ..paper_models import PaperModels

_OPTIMA = {
    "O": "the objective of (O)",
    "SOCP1": "the total gain of one Benson step from (O)",
    "eps-P2": "1 / the widened pair's margin",
}


def run(args: Namespace) -> None:
    """Write the program of one of the paper's models as a CBF file."""
    check_outputs([(args.out, CBF)], [args.data])
    if args.pair and args.model != "eps-P2":
        raise ValueError("--pair is for --model eps-P2.")
    data = read_data(args)
    models = PaperModels.on(data, args)
    model, baseline = models.build(args.model), models.baseline
    facts = describe(data, args.data) | baseline.facts() | {"model": args.model, "file": args.out}
    if args.model == "eps-P2":
        facts["widened_pair"] = [str(name) for name in models.widened_pair or ()]
    if args.out is None:
        text = cbf_text(model).decode()
        print(as_json(facts | {"cbf": text}) if args.json else text.rstrip())
        return
    write_cbf(model, args.out)
    if args.json:
        print(as_json(facts))
    else:
        print(f"{summary(data, args.data)}; {baseline.margin}")
        print(visible(f"Wrote {args.out}. Its optimum is {_OPTIMA[args.model]}."))
