import pytest

from app.lab.study_tab.drafts.design_draft import DesignDraft
from study.design.presets import write_preset
from study.folder import Study


@pytest.fixture(scope="session")
def draft_of(tmp_path_factory):
    """A draft of a preset's files, with no clips, after these have replaced some of them."""

    def made(preset="default", **files):
        folder = tmp_path_factory.mktemp("design")
        write_preset(preset, folder)
        for name, text in files.items():
            (folder / f"{name}.toml").write_text(text, encoding="utf-8")
        return DesignDraft(Study(folder))

    return made
