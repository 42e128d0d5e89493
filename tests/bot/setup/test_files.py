import shlex
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.config.environment import environment
from bot.sandbox.samples import SAMPLES
from bot.setup import files
from bot.setup.data import guess_kind
from bot.setup.dropped import paths_in
from tests.support.harness import DATA


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gb18030", "utf-16"])
def test_a_dotenv_from_any_editor_keeps_its_values_and_comments(encoding, monkeypatch):
    written = (
        "# 我们公司的设置\r\nFEISHU_APP_ID=ours\r\n\r\n"
        'export LLM_MODEL=""  # 问小何\r\nFEISHU_BASE_URL=https://open.feishu.cn\r\nLLM_API_KEY='
    )
    Path("shared.env").write_bytes(written.encode(encoding))
    Path(".env").symlink_to("shared.env")
    monkeypatch.setenv("LLM_API_KEY", "exported")

    names = ("FEISHU_APP_ID", "LLM_MODEL", "FEISHU_BASE_URL", "LLM_API_KEY", "WECOM_BOT_ID")
    files.fill_dotenv(dict.fromkeys(names, "new"))

    assert Path("shared.env").read_bytes().decode() == (
        "# 我们公司的设置\r\nFEISHU_APP_ID=ours\r\n\r\n"
        "export LLM_MODEL=new  # 问小何\r\nFEISHU_BASE_URL=new\r\nLLM_API_KEY=\r\n"
        "WECOM_BOT_ID=new\r\n"
    )


@settings(max_examples=40)
@given(st.text("ab中'\"\\#$ {}=\n", min_size=1).filter(lambda text: text == text.strip()))
def test_any_value_is_read_back_as_it_was_written(value):
    Path(".env").write_text("LLM_API_KEY=\nLLM_MODEL=main\n")
    files.fill_dotenv({"LLM_API_KEY": value})
    assert (environment()["LLM_API_KEY"], environment()["LLM_MODEL"]) == (value, "main")


@pytest.mark.parametrize(
    "written",
    [
        'people = [{ name = "林", dingtalk = "lin" }]  # ours\n[approval]\ncurrency = "USD"',
        '[[people]]  # ours\nname = "林"\ndingtalk = "lin"\n\n[approval]\ncurrency = "USD"\n\n'
        '[[people]]\nname = "周"',
        'approval.currency = "USD"\n[[people]]\nname = "林"\nroles = []\ndingtalk = "lin"  # ours',
    ],
    ids=["inline", "scattered", "dotted"],
)
def test_people_and_groups_are_added_to_a_file_of_any_shape(written):
    Path("supportpilot.toml").write_text(written, "utf-8-sig")

    files.add_person("林", "finance", "feishu", "ou_lin")
    files.add_person('"]\n[[people]]', "support", "feishu", "ou_odd")
    files.add_person("林", "support", "dingtalk", "another")
    files.add_group("finance", "feishu", "oc_finance")

    config = files.config()
    lin = config.person_named("林")
    assert (lin.ids, lin.roles) == ({"dingtalk": "lin", "feishu": "ou_lin"}, ("finance", "support"))
    assert config.person("feishu", "ou_odd").name == '"]\n[[people]]'
    assert (config.approval.currency, config.groups[0].chat_id) == ("USD", "oc_finance")
    assert "# ours" in Path("supportpilot.toml").read_text()


@settings(max_examples=40)
@given(st.text("a账 '\"\\()&$#~%", min_size=1, max_size=8))
def test_a_dropped_file_is_found_however_the_terminal_pastes_it(tmp_path_factory, name):
    (path := tmp_path_factory.mktemp("dropped") / name).touch()
    escaped = "".join(each if each.isalnum() or each == "/" else f"\\{each}" for each in str(path))

    for pasted in (escaped, shlex.quote(str(path)), path.as_uri()):
        assert paths_in(f"{pasted} ") == [path]
        assert paths_in(f"{pasted} {DATA} ") == [path, DATA]


@pytest.mark.parametrize("typed", ["''", "it's", "a" * 5000, "~nobody-at-all/x", "file://[", "a\0"])
def test_what_is_no_path_finds_nothing(typed):
    assert paths_in(typed) == []


def test_each_sample_table_and_export_is_known_by_its_header():
    Path("supportpilot.toml").touch()
    kinds = {
        sample.folder / f"{table}.csv": table
        for sample in SAMPLES.values()
        for table in sample.tables
    }
    kinds |= {path: "auto" for path in (DATA / "exports").iterdir() if path.suffix != ".jsonl"}

    assert {path: guess_kind(path) for path in kinds} == kinds
