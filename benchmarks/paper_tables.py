"""Examples 1 to 3 and Tables 1 to 5 of Tatsumi et al., beside the paper's figures."""

import argparse

import numpy as np
import pandas as pd
from datasets import load
from sklearn.model_selection import StratifiedKFold

from conicsvm import AllTogether, EpsilonConstraint, imb, solve

# The paper's margins d12, d13, d23.
EXAMPLE_MARGINS = {
    "example1": {
        "(O)": [0.447, 0.447, 1.414],
        "IMB": [0.5, 0.5, 1.4142],
        "(ε-P2) 12": [0.5, 0.4973, 1.4142],
    },
    "example2": {
        "(O)": [0.447, 0.447, 0.707],
        "IMB": [0.5, 0.4995, 0.7071],
        "(ε-P2) 12": [0.5, 0.4995, 0.7071],
    },
    "example3": {
        "(O)": [0.4851, 0.8944, 0.9487],
        "IMB": [0.4919, 0.9996, 2.1181],
        "(ε-P2) 12": [0.5, 0.9940, 1.7645],
        "(ε-P2) 13": [0.4991, 1.0, 1.8990],
        "(ε-P2) 23": [0.4980, 0.9856, 2.1213],
    },
}
TABLE_1 = [[0.49, 0.496, 1.4142], *[[0.5, 0.5, 1.4142]] * 3]
# One fold's test rate and margins (Table 3), then the rate over ten folds (Tables 4 and 5).
REAL = {
    "wine": {
        "(O)": [88.89, 0.3812, 0.4858, 0.4368, 95.51],
        "IMB": [88.89, 0.3812, 0.8451, 0.4368, 95.51],
        "(ε-P2) 12": [88.89, 0.3875, 0.5130, 0.4479, 96.07],
        "(ε-P2) 13": [88.89, 0.3811, 0.8452, 0.4368, 95.51],
        "(ε-P2) 23": [94.44, 0.3816, 0.4889, 0.5127, 96.63],
        "hybrid 12": [94.44, 0.3857, 0.7155, 0.4478, 96.63],
        "hybrid 13": [88.89, 0.3811, 0.8455, 0.4368, 95.51],
        "hybrid 23": [94.44, 0.3799, 0.5186, 0.5119, 96.07],
    },
    "dna": {
        "(O)": [93.0, 0.1148, 0.1241, 0.1194, 92.15],
        "(ε-P2) 12": [93.0, 0.1178, 0.1241, 0.1194, 92.25],
        "(ε-P2) 13": [93.5, 0.1148, 0.1263, 0.1194, 92.25],
        "(ε-P2) 23": [93.0, 0.1148, 0.1241, 0.1213, 92.15],
    },
}
MARGINS = ["d12", "d13", "d23"]


def all_models(X, y, backend):
    base = solve(AllTogether(X, y), backend)
    results = {"(O)": base, "IMB": imb(X, y, start=base, backend=backend)}
    for name, pair in zip(["12", "13", "23"], base.pairs, strict=True):
        wider = solve(EpsilonConstraint(X, y, pair=pair, epsilon=base.margins), backend)
        results[f"(ε-P2) {name}"] = wider
        results[f"hybrid {name}"] = imb(X, y, start=wider, backend=backend)
    return results


def show(title, ours, columns, paper, paper_columns):
    """Print two {row name: values} side by side."""
    halves = {
        "ours": pd.DataFrame.from_dict(ours, "index", columns=columns),
        "paper": pd.DataFrame.from_dict(paper, "index", columns=paper_columns),
    }
    print(f"\n{title}\n{pd.concat(halves, axis=1).round(4).to_string(na_rep='')}")


def examples(backend):
    for number, (name, paper) in enumerate(EXAMPLE_MARGINS.items(), 1):
        results = all_models(*load(name), backend)
        ours = {model: [results[model].status, *results[model].margins] for model in paper}
        show(
            f"Example {number}{' (Table 2)' * (number == 3)}",
            ours,
            ["status", *MARGINS],
            paper,
            MARGINS,
        )
        if number == 1:
            steps = dict(enumerate(results["IMB"].history[1:], 1))
            show(
                "Table 1: IMB's steps on Example 1",
                steps,
                MARGINS,
                dict(enumerate(TABLE_1, 1)),
                MARGINS,
            )
    print("\n(ε-P2) fixes only the margin that it widens; the other two differ by solver.")


def real_data(name, table, backend, folds):
    X, y = (part[:2000] for part in load(name))
    right, unverified = {}, {}
    for fold, (train, test) in enumerate(
        StratifiedKFold(folds, shuffle=True, random_state=0).split(X, y)
    ):
        results = all_models(X[train], y[train], backend)
        hits = {
            model: result.classifier.predict(X[test]) == y[test]
            for model, result in results.items()
        }
        for model, result in results.items():
            right[model] = right.get(model, 0) + hits[model].sum()
            unverified[model] = unverified.get(model, 0) + (result.status != "optimal")
        if fold == 0:
            ours = {model: [100 * hits[model].mean(), *results[model].margins] for model in results}
            paper = {model: values[:4] for model, values in REAL[name].items()}
            show(
                f"Table 3: {name}, one fold",
                ours,
                ["test %", *MARGINS],
                paper,
                ["test %", *MARGINS],
            )
    ours = {model: [np.round(100 * right[model] / len(y), 2), unverified[model]] for model in right}
    paper = {model: values[4:] for model, values in REAL[name].items()}
    show(f"Table {table}: {name}, {folds} folds", ours, ["test %", "unverified"], paper, ["test %"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--quick", action="store_true", help="two folds in place of ten")
    args = parser.parse_args()
    examples(args.backend)
    for name, table in [("wine", 4), ("dna", 5)]:
        real_data(name, table, args.backend, 2 if args.quick else 10)
    print("\nThe paper does not give its folds, so Tables 3 to 5 agree only roughly.")


if __name__ == "__main__":
    main()
