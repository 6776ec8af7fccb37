import io
import shutil
import subprocess

import pandas as pd
import pytest

from app.analysis.results import request_results
from app.analysis.results.r_script import export_with_script

RUN = 'invisible(capture.output(source("materials/results.R"))); write.csv(differences)'


@pytest.mark.skipif(not shutil.which("Rscript"), reason="needs R, with lmerTest, emmeans and psych")
def test_the_exports_r_script_repeats_every_test(compared, tmp_path):
    export_with_script(compared, tmp_path / "export", publication=True)
    run = subprocess.run(["Rscript", "-e", RUN], cwd=tmp_path / "export", capture_output=True)
    assert run.returncode == 0, run.stderr.decode()
    theirs = pd.read_csv(io.BytesIO(run.stdout)).set_index(["measure", "contrast"])
    found = request_results(compared.folder).as_json()
    ours = found["differences"] + found["order"]
    assert len(ours) == len(theirs)
    names = ["estimate", "error", "low", "high", "p_adjusted"]
    for own in ours:
        expected = theirs.loc[(own["measure"], f"{own['a']} - {own['b']}"), names]
        assert [own[name] for name in names] == pytest.approx(list(expected), rel=0.01, abs=1e-3)
