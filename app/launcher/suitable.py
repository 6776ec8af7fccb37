"""A script that succeeds on a Python that Atrium's dependencies have wheels for.

The launchers try it on every Python that they find, so it must fail harmlessly on an old one.
"""

import sys

if __name__ == "__main__":
    import sysconfig
    from importlib.util import find_spec

    sys.exit(
        not (3, 11) <= sys.version_info[:2] <= (3, 14)
        or sys.implementation.name != "cpython"
        or sys.maxsize < 2**32
        or bool(sysconfig.get_config_var("Py_GIL_DISABLED"))
        or not find_spec("_sqlite3")  # A Python built from source may lack it.
    )
