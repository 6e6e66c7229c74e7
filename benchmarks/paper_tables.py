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
# The functional margins of (O) in Section 2.2, and IMB's iterations in Section 5.1.
FUNCTIONAL_MARGINS = {"example1": [0.447, 0.447, 0.707], "example2": [0.447, 0.447, 0.707]}
EXAMPLE_STEPS = {"example1": 4, "example2": 5}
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
TRAINING_RATE = 100.0  # of every model in Table 3
# IMB's iterations on Wine: in one fold (Table 3), and their mean over ten (Table 4).
WINE_STEPS = {"IMB": (2, 2.1), "hybrid 12": (2, 4.2), "hybrid 13": (2, 3.4), "hybrid 23": (10, 5.2)}
# The paper's bound c on σ: in (ε-P2) and the examples' IMB, and in IMB on real data.
C_SMALL, C_LARGE = 10, 100
MARGINS = ["d12", "d13", "d23"]


def all_models(X, y, backend, epsilon_c=None, imb_c=None, iterate=True):
    """Each model's result; with a c, that of the program as printed."""
    base = solve(AllTogether(X, y), backend)
    results, starts = {"(O)": base}, {"IMB": base}
    for name, pair in zip(["12", "13", "23"], base.pairs, strict=True):
        model = EpsilonConstraint(X, y, pair=pair, epsilon=base.margins, sigma_bound=epsilon_c)
        results[f"(ε-P2) {name}"] = starts[f"hybrid {name}"] = solve(model, backend)
    for name, start in starts.items() if iterate else ():
        results[name] = imb(X, y, start=start, sigma_bound=imb_c, backend=backend)
    return results


def show(title, ours, paper):
    """Print two {row name: {column name: value}} side by side."""
    halves = {"ours": ours, "paper": paper}
    tables = {name: pd.DataFrame.from_dict(rows, "index") for name, rows in halves.items()}
    table = pd.concat(tables, axis=1).dropna(axis=1, how="all")
    print(f"\n{title}\n{table.round(4).to_string(na_rep='')}")


def margins(values):
    return dict(zip(MARGINS, values, strict=True))


def steps(result):
    return result.steps if len(result.history) else np.nan


def described(result):
    status = result.status + ", c binds" * result.bound_binding
    return {"status": status, **margins(result.margins), "steps": steps(result)}


def examples(backend, printed):
    c, suffix = (C_SMALL, f", with c = {C_SMALL}") if printed else (None, "")
    for number, (name, listed) in enumerate(EXAMPLE_MARGINS.items(), 1):
        results = all_models(*load(name), backend, c, c)
        paper = {model: margins(values) for model, values in listed.items()}
        ours = {model: described(results[model]) for model in paper}
        paper["IMB"]["steps"] = EXAMPLE_STEPS.get(name, np.nan)
        ours["(O), functional"] = margins(results["(O)"].functional_margins)
        if name in FUNCTIONAL_MARGINS:
            paper["(O), functional"] = margins(FUNCTIONAL_MARGINS[name])
        show(f"Example {number}{' (Table 2)' * (number == 3)}{suffix}", ours, paper)
        if number == 1:
            ours, paper = (
                dict(enumerate(map(margins, rows), 1))
                for rows in (results["IMB"].history[1:], TABLE_1)
            )
            show(f"Table 1: IMB's steps on Example 1{suffix}", ours, paper)


def real_data(name, table, backend, folds, printed):
    X, y = (part[:2000] for part in load(name))
    # The paper's IMB did not finish on DNA, so there is no run with its c to compare with.
    settings = (C_SMALL, C_LARGE, name == "wine") if printed else ()
    suffix = f", with c = {C_SMALL} in (ε-P2) and {C_LARGE} in IMB" if printed else ""
    records, counts = [], WINE_STEPS if name == "wine" else {}
    for train, test in StratifiedKFold(folds, shuffle=True, random_state=0).split(X, y):
        ours = {}
        for model, result in all_models(X[train], y[train], backend, *settings).items():
            right = result.classifier.predict(X) == y
            rates = {"training %": 100 * right[train].mean(), "test %": 100 * right[test].mean()}
            ours[model] = rates | described(result)
            records.append((model, right[test].sum(), steps(result), result.status != "optimal"))
        if len(records) == len(ours):
            paper = {
                model: {"training %": TRAINING_RATE, "test %": values[0], **margins(values[1:4])}
                for model, values in REAL[name].items()
            }
            for model, (count, _) in counts.items():
                paper[model]["steps"] = count
            show(f"Table 3: {name}, one fold{suffix}", ours, paper)
    by_model = pd.DataFrame(records, columns=["model", "right", "steps", "unverified"]).groupby(
        "model", sort=False
    )
    ours = {
        model: {
            "test %": round(100 * rows.right.sum() / len(y), 2),
            "steps": rows.steps.mean(),
            "unverified": rows.unverified.sum(),
        }
        for model, rows in by_model
    }
    paper = {model: {"test %": values[4]} for model, values in REAL[name].items()}
    for model, (_, mean) in counts.items():
        paper[model]["steps"] = mean
    show(f"Table {table}: {name}, {folds} folds{suffix}", ours, paper)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="auto")
    parser.add_argument("--quick", action="store_true", help="two folds in place of ten")
    args = parser.parse_args()
    for printed in (False, True):
        print("\nThe programs as printed" if printed else "Our defaults, which need no constant c")
        examples(args.backend, printed)
        for name, table in [("wine", 4), ("dna", 5)]:
            real_data(name, table, args.backend, 2 if args.quick else 10, printed)
    print("\n(ε-P2) fixes only the margin that it widens; the other two differ by solver.")
    print("Our steps are those that widened a margin; the paper also counts those that did not.")
    print("The paper does not give its folds, so Tables 3 to 5 agree only roughly.")


if __name__ == "__main__":
    main()
