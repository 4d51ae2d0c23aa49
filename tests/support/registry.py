"""An npm registry on loopback, and small real packages for it."""

import base64
import contextlib
import hashlib
import io
import json
import tarfile
from pathlib import Path
from urllib.parse import unquote

from support.archives import entry
from support.servers import serving

TEST = (
    "const test = require('node:test');\ntest('greets', () => require('assert').equal(require('./').greet(), "
    "'hello'));\n"
)


def tarball(fields, files=None):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, content in (
            {"package.json": json.dumps(fields), "index.js": "exports.greet = () => 'hi';\n"} | (files or {})
        ).items():
            member, data = entry(f"package/{name}", content.encode())
            tar.addfile(member, io.BytesIO(data))
    return packed.getvalue()


def use(env, address, more=""):
    """Makes it the registry of a test's processes."""
    quiet = "audit=false\nupdate-notifier=false\nfetch-retries=0\n"
    Path(env["HOME"], ".npmrc").write_text(f"registry={address}/\n{quiet}{more}")


def package_files(**fields):
    own = {
        "name": "acme",
        "version": "1.2.0",
        "license": "MIT",
        "files": ["index.js", "lib"],
        "scripts": {"test": "node --test"},
    }
    return {
        "package.json": json.dumps(
            {key: value for key, value in (own | fields).items() if value is not None}
        ),
        "index.js": "exports.greet = () => 'hello';\n",
        "acme.test.js": TEST,
        ".gitignore": "node_modules\n",
    }


PACKAGES = [
    {"name": "leaf", "version": "1.0.0", "license": "MIT"},
    {"name": "leaf", "version": "2.0.0"},
    {
        "name": "branch",
        "version": "1.0.0",
        "dependencies": {"leaf": "^1"},
        "peerDependencies": {"@scope/peer": "*"},
    },
    {"name": "@scope/peer", "version": "1.0.0"},
    {"name": "real", "version": "1.0.0"},
    {"name": "elsewhere", "version": "1.0.0", "os": ["aix"]},
    {"name": "tool", "version": "1.0.0", "dependencies": {"leaf": "^2", "tool-only": "*"}},
    {"name": "tool-only", "version": "1.0.0"},
    {"name": "member-only", "version": "1.0.0"},
    {
        "name": "scripted",
        "version": "1.0.0",
        "scripts": {"postinstall": "node -e \"fs.writeFileSync('ran', JSON.stringify(process.env))\""},
    },
    {
        "name": "acme",
        "version": "1.1.0",
        "exports": {".": "./index.js", "./old": "./index.js"},
        "engines": {"node": ">=12"},
    },
]


@contextlib.contextmanager
def running(token, more=(), on_publish=None):
    """With a token, it answers only those who have it. `more` are pairs of fields and files.

    `on_publish(name, tarball, authorization)` gives the status of an upload, which is kept if that is 200.
    """
    packages = [*PACKAGES, *(fields for fields, _ in more)]
    tarballs = [*map(tarball, PACKAGES), *(tarball(*each) for each in more)]

    def described(number):
        digest = base64.b64encode(hashlib.sha512(tarballs[number]).digest()).decode()
        name, version = packages[number]["name"], packages[number]["version"]
        dist = {
            "tarball": f"{address}/{name}/-/{name.rpartition('/')[2]}-{version}.tgz",
            "integrity": f"sha512-{digest}",
        }
        return packages[number] | {"dist": dist, "hasInstallScript": "scripts" in packages[number]}

    def publish(request, sent):
        (fields,), (attached,) = sent["versions"].values(), sent["_attachments"].values()
        content = base64.b64decode(attached["data"])
        if any((each["name"], each["version"]) == (fields["name"], fields["version"]) for each in packages):
            return 403
        status = on_publish(fields["name"], content, request.headers["Authorization"])
        if status == 200:
            tarballs.append(content)
            packages.append(fields)
        return status

    def respond(request, sent):
        name, _, file = unquote(request.path[1:]).partition("/-/")
        numbers = {each["version"]: number for number, each in enumerate(packages) if each["name"] == name}
        if token and request.headers["Authorization"] != f"Bearer {token}":
            return 401, {}
        if request.command == "PUT":
            return publish(request, sent) if on_publish else 405, {}
        if not numbers:
            return 404, {}
        if file:
            return 200, tarballs[numbers[file.removesuffix(".tgz").rpartition("-")[2]]]
        versions = {version: described(number) for version, number in numbers.items()}
        return (
            200,
            {"name": name, "dist-tags": {"latest": max(versions)}, "versions": versions},
            {"Content-Type": "application/json"},
        )

    with serving(respond) as address:
        yield address


def places(run):
    """Returns each code with its place, but for the warning that every package without a lock gets."""
    return {(found["code"], found["where"]) for found in run.findings() if found["code"] != "build.no-lock"}
