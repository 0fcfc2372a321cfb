import subprocess
import sys

import pytest

import gnnviz


def imported_by(code):
    script = f"import sys\n{code}\nprint(*sys.modules)"
    return set(
        subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    )


def test_import_is_light():
    assert not imported_by("import gnnviz") & {"torch", "streamlit", "scipy", "pandas"}


def test_the_server_never_imports_torch():
    assert "torch" not in imported_by(
        "import app, gnnviz.ui.controls, gnnviz.ui.views.training, gnnviz.ui.lab.view, gnnviz.ui.views.diagnose.view"
    )


def test_every_public_name_resolves():
    assert all(callable(getattr(gnnviz, name)) for name in gnnviz.__all__)
    with pytest.raises(AttributeError):
        gnnviz.nothing  # noqa: B018


@pytest.mark.parametrize(
    ("arguments", "cause"), [(["nowhere.csv"], "neither a file"), (["--port", "0"], "port must be")]
)
def test_the_command_names_the_cause_without_a_traceback(arguments, cause):
    command = [sys.executable, "-c", "from gnnviz.launcher import main; main()", *arguments]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 2 and cause in result.stderr and "Traceback" not in result.stderr
