import shutil
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, rule, run_state_machine_as_test

from tests.plain_model import World

ANY = st.integers(0, 41)
EITHER = st.booleans()


def test_no_answer_is_lost_or_doubled_and_nobody_deleted_returns_or_leaves_a_byte(tmp_path):
    templates = World.templates(tmp_path)

    class History(RuleBasedStateMachine):
        def __init__(self):
            super().__init__()
            self.world = World(Path(tempfile.mkdtemp(dir=tmp_path)), templates)
            for where in range(3):
                self.world.visit(where)
                self.world.import_new(where, 7 + where, corrects=False)

        @rule(where=ANY)
        def visit(self, where):
            self.world.visit(where)

        @rule(where=ANY, who=ANY, corrects=EITHER)
        def import_new(self, where, who, corrects):
            self.world.import_new(where, who, corrects)

        @rule(where=ANY, which=ANY, grows=EITHER)
        def import_again(self, where, which, grows):
            self.world.import_again(where, which, grows)

        @rule(where=ANY, which=ANY)
        def undo(self, where, which):
            self.world.undo(where, which)

        @rule(where=ANY, who=ANY, withdraws=EITHER)
        def delete(self, where, who, withdraws):
            self.world.delete(where, who, withdraws)

        @rule(where=ANY)
        def back_up(self, where):
            self.world.back_up(where)

        @rule(where=ANY, which=ANY)
        def restore(self, where, which):
            self.world.restore(where, which)

        @rule(where=ANY)
        def copy(self, where):
            self.world.copy(where)

        @rule(where=ANY, whence=ANY, applies=EITHER)
        def merge(self, where, whence, applies):
            self.world.merge(where, whence, applies)

        def teardown(self):
            for where in range(len(self.world.folders) - 1):
                self.world.merge(0, where, applies=True)
            shutil.rmtree(self.world.scratch)

    quick = settings(
        max_examples=12,
        stateful_step_count=30,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(History, settings=quick)
