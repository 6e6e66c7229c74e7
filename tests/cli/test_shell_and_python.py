"""A model from either side predicts the same on the other."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.compose import ColumnTransformer, make_column_selector, make_column_transformer
from sklearn.datasets import load_digits
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import conicsvm
from conicsvm.storage.values import decode, encode

pytestmark = pytest.mark.filterwarnings("error:X does not have valid", "error:X has feature names")


def shell_scores(cli, data):
    return np.squeeze(cli(f"predict m {data} --scores --json").json["scores"])


@pytest.fixture
def shop():
    """Write shop.csv, with every kind of column, and return it as pandas reads it."""
    random, n = np.random.default_rng(0), np.arange(60)
    columns = {
        "id": [f"{row:04}" for row in n],
        "price": [f"${price:,.0f}" for price in random.normal(1000 + 300 * (n % 3), 200)],
        "share": [f"{share}%" for share in random.integers(100, size=60)],
        "kids": random.choice(["0", "1", "2", "3+"], 60),
        "size": np.where(n % 7, random.normal(n % 3).round(2), np.nan),
        "site": np.where(n % 9, random.choice(list("NSEW"), 60, p=[0.5, 0.3, 0.1, 0.1]), None),
        "member": random.choice(["TRUE", "FALSE"], 60),
        "extras": random.choice(["None", "Some"], 60),
        "floor": random.integers(3, size=60),
        "label": np.array(["ash", "birch", "cedar"])[n % 3],
    }
    pd.DataFrame(columns).to_csv("shop.csv", index=False)
    return pd.read_csv("shop.csv")


@pytest.mark.parametrize("options", ["", "--standardize --categorical floor", "--model spherical"])
def test_a_model_from_the_shell_takes_what_pandas_reads(cli, shop, options):
    run = cli(f"fit shop.csv {options} --out m")
    for name in shop.columns.drop(["label", "floor"]):
        assert repr(name) in run.err
    Path("new.csv").write_text(
        "note,floor,extras,member,site,size,Kids,share,price\n"
        'a,1,None,TRUE,N,0.5,2,17%,"$1,300"\nb,,Some,FALSE,Moon,?,0,,900\nc,7,None,TRUE,,1,,3%,$5\n'
    )
    model = conicsvm.load("m")
    for name in ("shop.csv", "new.csv"):
        expected = shell_scores(cli, name)
        for table in (pd.read_csv(name), pd.read_csv(name).convert_dtypes()):
            np.testing.assert_allclose(model.decision_function(table), expected)
    first = model[0].transform(pd.read_csv("new.csv")).iloc[0]
    ones = ["kids=2", "site=N", "member=TRUE", "extras=None"]
    assert cli("predict m new.csv --drop-missing").out.count('""') == 2
    Path("new.csv").write_text("floor,extras,member,site,size,kids,share,price\n1,,,,,,,\n")
    assert cli("predict m new.csv --drop-missing").out == 'prediction\n""\n'
    assert first[["price", "share", *ones]].tolist() == [1300, 17, 1, 1, 1, 1]
    conicsvm.save(model, "again")
    assert Path("again").read_bytes() == Path("m").read_bytes()


def test_a_loaded_model_names_its_faults_and_can_be_fitted_again(cli, shop):
    cli("fit shop.csv --standardize --out m")
    model = conicsvm.load("m")
    with pytest.raises(ValueError, match="'price' holds 'dear'"):
        model.predict(shop.assign(price="dear"))
    with pytest.raises(ValueError, match="'site'"):
        model.predict(shop.drop(columns="site"))
    np.testing.assert_allclose(clone(model).fit(shop, shop.label).margins_, model.margins_)
    distances = cli("predict m shop.csv --distance --json").json["distances"]
    np.testing.assert_allclose(model.boundary_distance(shop), distances)


def test_features_that_are_already_encoded_pass_through(cli, shop):
    cli("fit shop.csv --out m")
    model = conicsvm.load("m")
    encoded = model[0].transform(shop)
    for X in (encoded, encoded.to_numpy()):
        np.testing.assert_array_equal(model.decision_function(X), model.decision_function(shop))


def test_a_model_of_plain_numbers_takes_an_array(cli):
    assert cli("fit digits --method functional --out m --json").json["n_features"] == 61
    X, y = load_digits(return_X_y=True)
    model = conicsvm.load("m")
    assert model.score(X, y) == model.score(np.c_[X, y], y) == 1
    with pytest.raises(ValueError, match="65 columns"):
        model.predict(np.c_[X, y + 0.5])


def test_a_file_from_before_gaps_were_filled_asks_about_them(cli, refusal):
    stored = Path(__file__).parent / "models" / "version-1" / "spherical.model"
    assert type(conicsvm.load(stored)) is conicsvm.SphericalClassifier
    Path("new.csv").write_text("width,height\n1,2\n,1\n")
    assert "row 3, column 1 ('width')" in refusal(f"predict '{stored}' new.csv")


def test_a_wide_sparse_table_stays_sparse(cli):
    header = "".join(f"@attribute w{n} {'{0,1}' if n % 2 else 'real'}\n" for n in range(420))
    rows = "".join(f"{{{n % 420} 1, 420 {'ab'[n % 2]}}}\n" for n in range(24_000))
    Path("words.arff").write_text(f"@relation r\n{header}@attribute class {{a,b}}\n@data\n{rows}")
    cli("fit words.arff --out m")
    assert cli("predict m words.arff --json").json["accuracy"] == 1
    model, X = conicsvm.load("m"), np.eye(2, 420)
    assert model[0].transform(X).nnz == 2 and model.predict(X).tolist() == ["a", "b"]


def words():
    return make_pipeline(SimpleImputer(strategy="most_frequent"), OneHotEncoder(drop="first"))


STEPS = {
    "by name": lambda: make_column_transformer(
        (make_pipeline(SimpleImputer(add_indicator=True), StandardScaler()), ["size"]),
        (OneHotEncoder(handle_unknown="ignore"), ["site", "kids", "member", "floor"]),
    ),
    "filled words": lambda: make_column_transformer(
        (words(), ["site", "kids"]), ("passthrough", ["floor"]), sparse_threshold=1
    ),
    "selectors": lambda: make_column_transformer(
        (SimpleImputer(strategy="median"), make_column_selector(dtype_include="number")),
        (OneHotEncoder(), make_column_selector("absent")),
        (OneHotEncoder(max_categories=3, handle_unknown="infrequent_if_exist"), [3, 5]),
    ),
    "remainder": lambda: ColumnTransformer(
        [("words", OneHotEncoder(), slice("site", "extras")), ("unread", "drop", slice(0, 4))],
        remainder=SimpleImputer(strategy="constant", fill_value=-1),
        transformer_weights={"words": 0.5},
    ),
    "frames between steps": lambda: make_pipeline(
        make_column_transformer(
            (SimpleImputer(strategy="constant"), ["site"]),
            (SimpleImputer(), ["size"]),
            verbose_feature_names_out=False,
        ),
        make_column_transformer(
            (OneHotEncoder(sparse_output=False), ["site"]), remainder="passthrough"
        ),
        StandardScaler(),
    ).set_output(transform="pandas"),
}


@pytest.mark.parametrize("steps", STEPS)
def test_a_pipeline_from_python_predicts_in_the_shell(cli, shop, steps):
    labels = shop.pop("label")
    model = make_pipeline(STEPS[steps](), conicsvm.GeometricMarginSVC()).fit(shop, labels)
    conicsvm.save(model, "m")
    loaded, expected = conicsvm.load("m"), model.decision_function(shop)
    np.testing.assert_array_equal(loaded.decision_function(shop), expected)
    names = [each[:-1].get_feature_names_out().tolist() for each in (model, loaded)]
    assert names[0] == names[1]
    np.testing.assert_allclose(clone(loaded).fit(shop, labels).decision_function(shop), expected)
    # Written again, the word None is the gap that pandas took it for.
    shop.iloc[:, ::-1].to_csv("new.csv", index=False)
    np.testing.assert_allclose(shell_scores(cli, "new.csv"), expected)


@pytest.mark.parametrize("step", [SimpleImputer(), OneHotEncoder(handle_unknown="ignore")], ids=str)
def test_a_lone_step_on_arrays(cli, shop, step):
    X = shop[["size", "floor"]].round().to_numpy()
    model = make_pipeline(step, conicsvm.GeometricMarginSVC()).fit(X, shop.label)
    conicsvm.save(model, "m")
    np.savetxt("new.csv", X, delimiter=",")
    np.testing.assert_allclose(shell_scores(cli, "new.csv"), model.decision_function(X))


@pytest.mark.parametrize("gap", [np.nan, None])
@pytest.mark.parametrize("gaps", [1, 8], ids=["rare", "frequent"])
def test_gaps_stay_a_category_of_an_encoder_that_groups_rare_ones(cli, gap, gaps):
    sites = pd.Series([gap] * gaps + ["a"] * 6 + ["b"] * 6 + ["y", "z"], dtype=object)
    X = pd.DataFrame({"site": sites, "floor": np.arange(len(sites)) % 2})
    model = make_pipeline(OneHotEncoder(min_frequency=3), conicsvm.GeometricMarginSVC())
    expected = model.fit(X, sites.isna() | (sites == "a")).decision_function(X)
    conicsvm.save(model, "m")
    np.testing.assert_array_equal(conicsvm.load("m").decision_function(X), expected)
    X.to_csv("new.csv", index=False)
    np.testing.assert_allclose(shell_scores(cli, "new.csv"), expected)


@pytest.mark.filterwarnings("ignore:Skipping features")
@pytest.mark.parametrize(
    ("statistics", "filled"),
    [
        (np.array([-1.5, -1.5]), [-1.5, -1.5]),  # as scikit-learn 1.7 holds them
        (np.array([-1.5, -1.5], object), [-1.5, -1.5]),
        (np.array([-1.5, np.nan], object), [-1.5]),  # later releases drop an empty column
    ],
)
def test_a_constant_imputer_opens_whichever_release_fitted_it(statistics, filled):
    imputer = SimpleImputer(strategy="constant", fill_value=-1.5).fit([[0.0, 1.0]])
    imputer.statistics_, arrays = statistics, {}
    loaded = decode(encode(imputer, arrays), arrays)
    assert loaded.transform([[np.nan, np.nan]]).tolist() == [filled]


def test_a_polars_frame_is_matched_by_name(cli, shop):
    cli("fit shop.csv --out m")
    model, frame = conicsvm.load("m"), pl.read_csv("shop.csv")
    scores = model.decision_function(frame.select(frame.columns[::-1]))
    np.testing.assert_allclose(scores, shell_scores(cli, "shop.csv"))
    with pytest.raises(ValueError, match="'size'"):
        model.predict(frame.rename({"size": "other"}))
