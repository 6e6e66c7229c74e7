from pathlib import Path

import pytest

# Maximise 3x + 4y + 1 over the unit disc, with y declared an integer.
DISC = """VER\n1\nOBJSENSE\nMAX\nVAR\n2 1\nF 2\nINT\n1\n1\nCON\n3 1\nQ 3
OBJACOORD\n2\n0 3\n1 4\nOBJBCOORD\n1\nACOORD\n2\n1 0 1\n2 1 1\nBCOORD\n1\n0 1\n"""


def test_solve_reports_in_the_files_terms(cli, refusal):
    Path("disc.cbf").write_text(DISC)
    assert "line 8" in (message := refusal("solve disc.cbf")) and "--relax-integers" in message
    report = cli("solve disc.cbf --relax-integers --backend clarabel --json").json
    assert (report["status"], report["sense"]) == ("optimal", "maximise")
    assert report["objective"] == pytest.approx(6) and report["x"] == pytest.approx(
        [0.6, 0.8], 1e-4
    )
    assert "Relaxed 1 integer variable" in cli("solve disc.cbf --relax-integers").out


def test_solve_gives_no_point_for_an_infeasible_file(cli):
    Path("none.cbf").write_text(DISC.replace("BCOORD\n1\n0 1", "BCOORD\n1\n0 -1"))
    report = cli("solve none.cbf --relax-integers --json").json
    assert (report["status"], report["objective"], report["x"]) == ("infeasible", None, None)


@pytest.mark.parametrize(
    ("model", "optimum"), [("O", 24.861066), ("SOCP1", 1.02793), ("eps-P2", 1 / 0.308825)]
)
def test_an_exported_model_has_its_own_optimum(cli, model, optimum):
    assert "Wrote wine.cbf.gz" in cli(f"export wine --model {model} --out wine.cbf.gz").out
    assert cli("solve wine.cbf.gz --json").json["objective"] == pytest.approx(optimum, rel=1e-5)


def test_export_writes_to_stdout_and_never_over_its_input(cli, refusal, blobs):
    blobs()
    cli("export data.csv -C 1 --out data.cbf")
    assert cli("export data.csv -C 1").out == Path("data.cbf").read_text()
    assert "is an input" in refusal("export data.csv --out data.csv")


def test_files_are_compared(cli):
    Path("disc.cbf").write_text(DISC)
    cli("export wine --out wine.cbf.gz")
    line = "compare disc.cbf wine.cbf.gz --relax-integers --mode equal --backend clarabel"
    results = cli(f"{line} --json").json["results"]
    objectives = {each["model"]: each["objective"] for each in results}
    assert objectives == pytest.approx({"disc": 6, "wine": 24.861066}, rel=1e-5)
    assert "All 2 solves are verified" in cli(line).out
