import pytest

import searchos
from searchos_nb.keyless.planning import KeylessJudge


@pytest.fixture
def judge():
    return KeylessJudge()


@pytest.fixture
def research(tmp_path):
    """Runs a question over a folder of the given files."""

    def run(question, files, **options):
        folder = tmp_path / "pages"
        folder.mkdir(exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text, encoding="utf-8")
        return searchos.research(question, sources=[str(folder)], **options).wait(120)

    return run
