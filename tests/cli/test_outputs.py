"""An output replaces only a file of its own kind."""

import gzip
from pathlib import Path

import pytest

from conicsvm import AllTogether, compare_solvers

COMPARE = "compare data.csv --backend native"
OTHER_WORK = [
    b"width,height,prediction\n1,2,ash\n",
    b"prediction,checked by\nash,Ann\n",
    b"verified,amount\nTrue,3\n",
    b"# Notes\n\n| backend | success_rate |\n|---|---|\n",
    b"\\begin{tabular}{l}\nsuccess\\_rate\n\\end{tabular}\nAs the table shows,\n",
    b"%PDF-1.5\n%\xd0\xd4\xc5\xd8\n/Creator (Matplotlib v3.9)",
    b"\x89PNG\r\n\x1a\n a photograph",
    gzip.compress(b"width,height\n1,2\n"),
    b"\x1f\x8b cut short",
]


@pytest.mark.parametrize(
    "line",
    [
        "predict m data.csv --scores --distance --id width --out out.csv",
        "predict m data.csv --json --out out.json",
        "front data.csv --points 2 --csv out.csv",
        "export data.csv --out out.cbf",
        "export data.csv --out out.cbf.gz",
        f"{COMPARE} --summary out.md",
        f"{COMPARE} --summary out.tex",
        f"{COMPARE} --resume --csv out.csv",
        "fit data.csv --plot out.png",
        "fit data.csv --plot out.svg",
        "fit data.csv --plot out.pdf",
    ],
)
def test_a_command_replaces_its_own_output_and_no_other_work(cli, refusal, blobs, line):
    blobs(("ash, white", "birch"))
    text = Path("data.csv").read_text()
    Path("data.csv").write_text(text.replace("ash, white", '"ash, white"'))
    cli("fit data.csv --out m")
    output = Path(line.split()[-1])
    for content in OTHER_WORK:
        output.write_bytes(content)
        assert output.name in refusal(line)
        assert output.read_bytes() == content
    output.write_bytes(b"")
    cli(line)
    cli(line)


def test_finished_runs_are_kept_unless_their_file_is_deleted(cli, refusal, blobs):
    X, labels = blobs()
    cli(f"{COMPARE} --csv runs.csv")
    interrupted = b"".join(Path("runs.csv").read_bytes().splitlines(keepends=True)[:3])
    Path("runs.csv").write_bytes(interrupted)
    assert "--resume" in refusal(f"{COMPARE} --csv runs.csv")
    with pytest.raises(ValueError, match="resume=True"):
        compare_solvers(AllTogether(X, labels), "clarabel", csv="runs.csv")
    with pytest.raises(ValueError, match="no comparison"):
        compare_solvers(AllTogether(X, labels), "clarabel", csv="data.csv")
    assert Path("runs.csv").read_bytes() == interrupted
    cli(f"{COMPARE} --csv runs.csv --resume")
    assert Path("runs.csv").read_bytes().startswith(interrupted)
