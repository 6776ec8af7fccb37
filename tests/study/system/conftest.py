import sys
from types import SimpleNamespace

import pytest

from study.system import clocks, files, processes, simulator


@pytest.fixture
def pretend(monkeypatch):
    """Has `study.system` see another platform, and stand-ins for the modules that it names."""

    def on(platform, **stand_ins):
        stand_ins["sys"] = SimpleNamespace(platform=platform, modules=sys.modules)
        for module in (clocks, files, processes, simulator):
            for name in stand_ins.keys() & vars(module).keys():
                monkeypatch.setattr(module, name, stand_ins[name])

    return on
