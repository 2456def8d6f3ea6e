"""Windows shares, by Windows' own rules for paths, and folders that a cloud service syncs."""

import nturl2path
import sqlite3
from contextlib import closing
from pathlib import PureWindowsPath

import pytest

from searchos_nb.errors import StorageError
from searchos_nb.state import Store
from searchos_nb.state.log import sqlite_uri
from searchos_nb.web import guard, source_config

SHARE = PureWindowsPath(r"\\files\team\Lake reports")


def test_sqlite_opens_a_session_on_a_share(tmp_path):
    file = tmp_path / "a #1?.sqlite"
    with closing(sqlite3.connect(sqlite_uri(PureWindowsPath(f"/{file}")), uri=True)) as db:
        db.execute("create table lakes (name)")
    assert file.exists()
    assert sqlite_uri(PureWindowsPath(r"C:\work\a.sqlite")) == "file:///C:/work/a.sqlite"


def test_a_folder_in_which_sqlite_cannot_work_is_named_with_the_remedy(tmp_path):
    (tmp_path / "a.sqlite-journal").mkdir()
    with pytest.raises(StorageError, match=r"a\.sqlite: .* synced or on a network, set SEARCHOS_HOME"):
        Store(tmp_path / "a.sqlite")


def test_documents_on_a_named_share_open_and_no_other_share_is_touched(make_settings, monkeypatch):
    followed = []

    def path_of(url):
        followed.append(PureWindowsPath(source_config.file_name_of(url)))
        return followed[-1]

    monkeypatch.setattr(source_config, "_HAS_SHARES", True)
    monkeypatch.setattr(source_config, "url2pathname", nturl2path.url2pathname)
    monkeypatch.setattr(guard, "local_path_of", path_of)
    permits = guard.AddressGuard(make_settings(), source_config.SourceConfig(folders=(SHARE,)), ()).permits
    assert permits((SHARE / "orta.txt").as_uri())
    for url in ("file://other/team/a.txt", "file:////other/team/a.txt", "file:///C:/Lake%20reports/a.txt"):
        assert not permits(url)
    assert followed == [SHARE / "orta.txt"]


@pytest.mark.parametrize(
    ("name", "cause"), [(".garda.pdf.icloud", "garda.pdf is only in iCloud"), ("garda.gsheet", "Save it as")]
)
async def test_a_document_that_is_only_in_the_cloud_counts_as_unread(make_web, tmp_path, name, cause):
    (folder := tmp_path / "notes").mkdir()
    (folder / "orta.txt").write_text("Lake Orta")
    (folder / name).write_text("{}")
    web = make_web(sources=[folder])
    await web.search("orta")
    assert [cause in sentence for sentence in web.unread_files] == [True]
