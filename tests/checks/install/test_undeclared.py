"""install: a module that needs an undeclared package is judged by its use, and not by its name."""

from support.wheelhouse import write_wheel

TRY = "try:\n    from . import {}\nexcept {}:\n    pass\n"
ERRORS = {
    "contrib/web.py": "import framework\n",
    "plugins/__init__.py": "import plugins\n",
    "redis.py": "import redis\n",
    "called.py": "import in_tox\n",
    "chosen.py": "import in_tox\n",
    "below_core.py": "import in_tox\n",
    "was_lazy.py": "import served\n",
    "was_declared.py": "import helper\n",
    "moved_on.py": "import leaf.gone\n",
}
GUARDED = {
    "fast.py": "import accelerator\n",
    "behind_fast.py": "import second_accelerator\n",
    "fallback.py": "import UserDict\n",
    "magic.py": "import IPython\n",
    "for_old.py": "import backport\n",
}
WARNINGS = {
    "serializers.py": "import rest_framework\n",
    "views.py": "import rest_framework\nfrom . import serializers\n",
    "piece/part.py": "import in_nox\n",
    "typed.py": "import in_docs\n",
    "unlike.py": "import other_name\n",
    "workers.py": "import served\n",
    "lazy.py": "def table():\n    import dataframes\n    import json\n",
}
IMPORTERS = {
    "speed.py": TRY.format("fast", "ImportError") + TRY.format("wrapper", "ImportError"),
    "wrapper.py": "from . import behind_fast\n",
    "dicts.py": "try:\n    dict.fromkeys\nexcept AttributeError:\n    from . import fallback\n",
    "old.py": "import sys\nif sys.version_info < (3,):\n    from . import for_old\n",
    "hook.py": "def load_ipython_extension(shell):\n    from . import magic\n",
    "hints.py": "TYPE_CHECKING = False\nif TYPE_CHECKING:\n    from . import typed\n",
    "piece/__init__.py": "from .part import *\n",
    "core.py": "from . import below_core\n",
    "uses.py": "def run(kind):\n    from . import called\n    if kind:\n        import acme.chosen\n",
}
LISTS = {
    "tox.ini": "[testenv:api]\ndeps =\n    drf: djangorestframework>=3\n  in-tox\n  unlike-its-module\n",
    "noxfile.py": "def tests(session):\n    session.install(\n        'in-nox>=1',\n    )\n",
    "docs/requirements.txt": "in_docs==1.0\n# framework\n",
}


def test_an_undeclared_package_is_nothing_if_guarded_and_a_warning_if_unused_and_known(
    project, check, shared, tmp_path
):
    def wheel(folder, name, version, files, more=""):
        metadata = {f"{name}-{version}.dist-info/METADATA": f"Name: {name}\nVersion: {version}\n{more}"}
        folder.mkdir(exist_ok=True)
        write_wheel(folder, name, version, {path: code.encode() for path, code in (files | metadata).items()})

    before = {
        "acme/workers.py": "import os\nimport served\n",
        "acme/was_lazy.py": "def serve():\n    import served\n",
        "acme/was_declared.py": "import helper\n",
    }
    wheel(tmp_path / "old", "acme", "1.1.0", before, "Requires-Dist: helper\n")
    wheel(shared / "wheels", "unlike_its_module", "1.0", {"other_name.py": ""}, "Metadata-Version: 2.1\n")
    files = {f"src/acme/{path}": code for path, code in (ERRORS | GUARDED | WARNINGS | IMPORTERS).items()}
    run = check(project(files | LISTS, dependencies=["leaf"]), "--previous", tmp_path / "old", only="install")

    told = {found["where"].removeprefix("wheel!acme/"): found for found in run.findings()}
    assert {path: (found["code"], "witness" in found) for path, found in told.items()} == {
        **dict.fromkeys(ERRORS, ("install.undeclared-import", True)),
        **dict.fromkeys(WARNINGS, ("install.optional-import", False)),
    }
    assert told["serializers.py"]["remedy"].startswith("Declare `djangorestframework`")
    assert told["unlike.py"]["remedy"].startswith("Declare `unlike-its-module`")
    assert told["called.py"]["detail"] == "acme/uses.py:2 imports acme.called."
    assert "users get leaf 2.0" in told["moved_on.py"]["message"]


def test_its_own_exception_asks_for_set_up_if_the_previous_release_raised_it_too(project, check, tmp_path):
    code = "class NoSettings(Exception): ...\nraise NoSettings\n"
    metadata = b"Metadata-Version: 2.4\nName: acme\nVersion: 1.1.0\n"
    files = {"acme/__init__.py": b"", "acme/old.py": code.encode(), "acme-1.1.0.dist-info/METADATA": metadata}
    previous = write_wheel(tmp_path, "acme", "1.1.0", files)
    repository = project({"src/acme/old.py": code, "src/acme/new.py": code})
    run = check(repository, "--previous", previous, only="install")

    levels = {found["where"]: found["level"] for found in run.findings()}
    assert levels == {"wheel!acme/old.py": "warning", "wheel!acme/new.py": "error"}


def test_a_request_for_set_up_is_told_only_if_the_policy_names_it(project, check, shared):
    framework = "class ImproperlyConfigured(Exception): ...\nclass BadModel(Exception): ...\n"
    framework += "def fail(kind):\n    raise kind('No.')\n"
    metadata = b"Metadata-Version: 2.1\nName: frame\nVersion: 1.0\n"
    write_wheel(
        shared / "wheels",
        "frame",
        "1.0",
        {"frame.py": framework.encode(), "frame-1.0.dist-info/METADATA": metadata},
    )
    raising = {"models": "ImproperlyConfigured", "admin": "ImproperlyConfigured", "schema": "BadModel"}
    files = {
        f"src/acme/{name}.py": f"import frame\nframe.fail(frame.{kind})\n" for name, kind in raising.items()
    }
    entry = '[[finding]]\ncode = "install.optional-import"\nwhere = "wheel!acme/admin.py"\nreason = "Known"\n'
    run = check(project(files | {"release/exceptions.toml": entry}, dependencies=["frame"]), only="install")
    assert {(found["where"], found["excepted"]) for found in run.findings()} == {
        ("wheel!acme/admin.py", True),
        ("wheel!acme/schema.py", False),
    }
    assert "1 left unloaded" in run.check("install")["reason"]
