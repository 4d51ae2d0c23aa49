"""What a project declares in pyproject.toml, setup.cfg and setup.py, read without running anything."""

import ast
import contextlib
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from draftgate import text
from draftgate.ecosystems.python import declared, poetry
from draftgate.ecosystems.python.config_files import by_name, parse_toml, read_ini, read_toml, table
from draftgate.ecosystems.python.declared import Declared
from draftgate.ecosystems.python.syntax import parse_python
from draftgate.filesystem.files import read_within
from draftgate.policy.loading import Reader

# Many checks read the same few files.
_decode = lru_cache(maxsize=16)(text.decode)


class ProjectManifest:
    """A malformed file reads as empty: the build reports it in the backend's own words."""

    def __init__(self, folder: Path, read: Reader | None = None) -> None:
        self.folder = folder
        self._read = read or (lambda name: read_within(folder / name))
        self.pyproject = parse_toml(self.text("pyproject.toml"))
        self.project = table(self.pyproject, "project")
        self.poetry = table(self.pyproject, "tool", "poetry")

    @classmethod
    def of_commit(cls, read: Reader) -> "ProjectManifest":
        """Returns the manifest of a project that is not checked out."""
        return cls(Path(), read)

    def text(self, name: str) -> str:
        return _decode(self._read(name) or b"")

    @property
    def declares_a_package(self) -> bool:
        """Returns whether there is a package. A pyproject.toml may hold only the settings of tools."""
        is_configured = self._read("pyproject.toml") is not None and "metadata" in self.setup_cfg
        has_tables = self.project or self.poetry or "build-system" in self.pyproject
        return bool(has_tables or is_configured or self._read("setup.py") is not None)

    @property
    def builds_a_package(self) -> bool:
        is_application = (
            table(self.pyproject, "tool", "uv").get("package") is False
            or self.poetry.get("package-mode") is False
        )
        # uv's own mark of an application, where nothing speaks of publishing.
        is_for_publishing = self.project.keys() & {"classifiers", "license", "urls"}
        if not is_for_publishing and "build-system" not in self.pyproject:
            is_application = is_application or 'virtual = "."' in self.text("uv.lock")
            is_application = is_application or (self.is_a_django_site and not self.names_a_backend)
        return self.declares_a_package and not is_application

    @property
    def is_a_django_site(self) -> bool:
        return "django" in self.text("manage.py").lower()

    @property
    def names_a_backend(self) -> bool:
        """Returns whether a backend is named. Without one, `[project]` is usually an application's."""
        is_setuptools = self._read("setup.py") is not None or "metadata" in self.setup_cfg
        return "build-system" in self.pyproject or bool(self.poetry) or is_setuptools

    @property
    def backend(self) -> str:
        return str(table(self.pyproject, "build-system").get("build-backend", "setuptools"))

    @cached_property
    def build_configuration(self) -> str:
        """Returns all that tells the backend what to do, as one text to search."""
        names = ("pyproject.toml", "setup.py", "setup.cfg", "hatch.toml", "meson.build", "CMakeLists.txt")
        return "\n".join(map(self.text, names))

    @cached_property
    def setup_cfg(self) -> dict[str, dict[str, str]]:
        return read_ini(self.text("setup.cfg"))

    @cached_property
    def setup_arguments(self) -> dict[str, Any]:
        """Returns the arguments of `setup()` that are literals, or names of literals."""
        module = parse_python(self.text("setup.py").encode())
        nodes = list(ast.walk(module)) if module else []
        assigned = {
            ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)
        }
        calls = (
            node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup")
        )
        arguments = {}
        for keyword in (keyword for call in calls for keyword in call.keywords if keyword.arg):
            with contextlib.suppress(ValueError, TypeError):
                value = assigned.get(ast.unparse(keyword.value), keyword.value)
                arguments[str(keyword.arg)] = ast.literal_eval(value)
        return arguments

    @property
    def name(self) -> str | None:
        sources = (self.project, self.poetry, table(self.setup_cfg, "metadata"), self.setup_arguments)
        return next((str(source["name"]) for source in sources if source.get("name")), None)

    @property
    def requires_python(self) -> str:
        if "requires-python" in self.project:
            return declared.specifier(str(self.project["requires-python"]))
        if "python" in table(self.poetry, "dependencies"):
            return poetry.specifier(str(self.poetry["dependencies"]["python"]))
        options = table(self.setup_cfg, "options") | self.setup_arguments
        return declared.specifier(str(options.get("python_requires", "")))

    @property
    def declared(self) -> Declared | None:
        """Returns the declared dependencies, or None where only a build can tell them."""
        dynamic = {"dependencies", "optional-dependencies"} & set(self.project.get("dynamic", ()))
        by_poetry = table(self.poetry, "dependencies")
        if (
            self.project
            and not dynamic
            and ("dependencies" in self.project or not poetry.requirements(by_poetry))
        ):
            dependencies = declared.requirements(self.project.get("dependencies", ()))
            extras = {
                str(canonicalize_name(extra)): declared.requirements(lines)
                for extra, lines in table(self.project, "optional-dependencies").items()
            }
        elif self.poetry and ((listed := poetry.requirements(by_poetry)) or not dynamic):
            dependencies, extras = poetry.requirements(by_poetry, optional=False), {}
            for extra, names in table(self.poetry, "extras").items():
                wanted = set(map(canonicalize_name, names))
                chosen = [needed for needed in listed if canonicalize_name(needed.name) in wanted]
                extras[canonicalize_name(extra)] = chosen
        else:
            return None
        return Declared(self.name or "", self.requires_python, dependencies, extras)

    @property
    def has_dependencies(self) -> bool:
        """Returns whether it declares production dependencies, or only a build can tell."""
        if (project := self.declared) is None:
            return self.declares_a_package or bool(self.production_groups)
        return bool(project.with_extras(project.feature_extras(), production=True) or self.production_groups)

    @property
    def production_groups(self) -> list[Requirement]:
        """Returns the requirements in groups such as `prod`, which an application is deployed with."""
        standard = filter(declared.is_for_production, table(self.pyproject, "dependency-groups"))
        found = declared.requirements(line for name in standard for line in self.group(name))
        for name in filter(declared.is_for_production, table(self.poetry, "group")):
            found += poetry.requirements(table(self.poetry, "group", name, "dependencies"))
        return found

    def group(self, name: str, including: tuple[str, ...] = ()) -> list[str]:
        """Returns the lines of a standard dependency group, and of the groups that it includes."""
        # `packaging` would refuse the whole group for one line such as `-e ./plugin`, or one bad include.
        lines = []
        for entry in by_name(table(self.pyproject, "dependency-groups")).get(canonicalize_name(name), ()):
            if isinstance(entry, str):
                lines.append(entry)
            elif (included := entry.get("include-group")) and included not in including:
                lines += self.group(included, (*including, name))
        return lines

    @property
    def index_settings(self) -> dict[str, Any]:
        """Returns uv's settings for the project's own indexes and the packages that are tied to them."""
        uv = table(self.pyproject, "tool", "uv") | read_toml(self.folder / "uv.toml")
        indexes = [{**index, "url": self._located(index.get("url", ""))} for index in uv.get("index", ())]
        indexes += [
            {"name": source["name"], "url": source["url"], "explicit": source.get("priority") == "explicit"}
            for source in self.poetry.get("source", ())
            if "url" in source
        ]
        sources = {}
        for name, value in table(uv, "sources").items():
            if tied := list(filter(_names_only_an_index, value if isinstance(value, list) else [value])):
                sources[name] = tied
        index_names = [index.get("name", "") for index in indexes]
        for name, value in table(self.poetry, "dependencies").items():
            if isinstance(value, dict) and value.get("source") in index_names:
                sources[name] = [{"index": value["source"]}]
        keys = ("index-url", "extra-index-url", "index-strategy", "no-index")
        settings = {key: uv[key] for key in keys if key in uv}
        links = [self._located(link) for link in uv.get("find-links", ())]
        return settings | {"index": indexes, "sources": sources} | ({"find-links": links} if links else {})

    def _located(self, address: str) -> str:
        return address if "://" in address else (self.folder / address).resolve().as_uri()


def _names_only_an_index(source: dict[str, Any]) -> bool:
    return "index" in source and source.keys() <= {"index", "marker"}
