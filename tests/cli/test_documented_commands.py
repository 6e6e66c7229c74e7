import re
from pathlib import Path

import pytest

from conicsvm.estimators.kinds import KINDS

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["command-line.md", "data-files.md", "cbf.md", "comparison.md"])
def test_the_command_lines_of_a_page_run(cli, page):
    text = (DOCS / page).read_text(encoding="utf-8")
    for name, content in re.findall(r"`(\S+)`:\n\n```csv\n(.*?)```", text, re.DOTALL):
        Path(name).write_text(content, encoding="utf-8")
    scripts = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    lines = re.findall(r"^conicsvm (.*)", scripts, re.MULTILINE)
    assert lines
    for line in lines:
        assert "Warning" not in cli(line).err
        assert all(Path(name).exists() for name in re.findall(r"--(?:out|plot|csv) (\S+)", line))


def test_every_kind_is_documented():
    text = (DOCS / "command-line.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `([a-z-]+)`.* \| `([A-Z]\w+)` \|$", text, re.MULTILINE))
    assert listed == {name: kind.class_name for name, kind in KINDS.items()}
