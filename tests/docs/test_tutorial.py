import re
import shlex
import shutil
import subprocess
import sys

from tests.docs.manual import ROOT, blocks

PAGE = ROOT / "docs" / "tutorial.md"


def test_the_tutorials_commands_print_the_figures_that_it_quotes(shared, tmp_path):
    for file in (shared / "lend-an-ear").glob("*.csv"):
        shutil.copy(file, tmp_path)
    (tmp_path / "questions.yaml").write_text(blocks(PAGE, "yaml")[0])
    printed = ""
    for line in "".join(blocks(PAGE, "sh")).splitlines():
        done = subprocess.run(
            [sys.executable, "-m", *shlex.split(line)], cwd=tmp_path, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        printed += done.stdout
    quoted = re.findall(r"`((?:from )?0\.\d\d[^`]*)`", PAGE.read_text())
    assert len(quoted) == 4
    assert [figure for figure in quoted if figure not in printed] == []
