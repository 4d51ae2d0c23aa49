"""A server on loopback that keeps the rules of GitHub's releases API, and fails on demand.

The API, the uploads and the storage that downloads are redirected to are three servers, as they are there.
"""

import contextlib
import hashlib
import itertools
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

REPOSITORY = "acme/acme"
DROP = object()
"""In place of an answer: the connection is closed."""


class GitHub:
    def __init__(self, token):
        self.token = token
        self.tags = {}
        self.releases = []
        self.requests = []
        self.leaks = []
        self.has_digests = True
        self.fault = lambda method, path, handle: handle()
        """Stands between each request and its handling."""
        self._ids = itertools.count(1)
        self._lock = threading.RLock()
        self.api = self.uploads = self.storage = ""

    def add_release(self, tag, *, draft=True, body="", **fields):
        number = next(self._ids)
        address = f"{self.uploads}/repos/{REPOSITORY}/releases/{number}/assets{{?name,label}}"
        release = {
            "id": number,
            "tag_name": tag,
            "draft": draft,
            "body": body,
            "prerelease": False,
            "assets": [],
        }
        self.releases.insert(
            0, release | fields | {"upload_url": address, "html_url": f"{self.api}/untagged-{number}"}
        )
        return self.releases[0]

    def add_asset(self, release, name, content, state="uploaded"):
        release["assets"].append({"id": next(self._ids), "name": name, "state": state, "content": content})
        return release["assets"][-1]

    @property
    def changes(self):
        return [(method, path) for method, path in self.requests if method != "GET"]

    def respond(self, server, method, target, headers, body):
        path, query = unquote(urlsplit(target).path), dict(parse_qsl(urlsplit(target).query))
        if server == "storage":
            self.leaks += [headers["Authorization"]] if "Authorization" in headers else []
            return 200, self._asset(int(path[1:]))[1]["content"]
        self.requests.append((method, path))
        if headers.get("Authorization") != f"Bearer {self.token}":
            return 401, {"message": f"Bad credentials: {headers.get('Authorization')}"}
        prefix = f"{'/api/v3' if server == 'api' else ''}/repos/{REPOSITORY}"
        if not path.startswith(f"{prefix}/"):
            return 404, {"message": "Not Found"}

        def handle():
            with self._lock:
                try:
                    route = self._upload if server == "uploads" else self._route
                    return route(method, path.removeprefix(prefix), query, headers, body)
                except (StopIteration, KeyError):
                    return 404, {"message": "Not Found"}

        return self.fault(method, path.removeprefix(prefix), handle)

    def _route(self, method, path, query, headers, body):
        match method, path.split("/")[1:]:
            case "GET", ["git", "ref", "tags", *name] if "/".join(name) in self.tags:
                return 200, {"object": {"type": "tag", "sha": "/".join(name).encode().hex()}}
            case "GET", ["git", "tags", annotated]:
                return 200, {
                    "object": {"type": "commit", "sha": self.tags[bytes.fromhex(annotated).decode()]}
                }
            case "GET", ["releases"]:
                return self._page([self._shown(each) for each in self.releases], path, query)
            case "POST", ["releases"]:
                fields = {"draft": False} | json.loads(body)
                if len(fields["body"]) > 125_000:
                    return 422, {"message": "body is too long"}
                return 201, self._shown(self.add_release(fields.pop("tag_name"), **fields))
            case "GET", ["releases", "assets", number]:
                assert headers["Accept"] == "application/octet-stream"
                return 302, b"", {"Location": f"{self.storage}/{self._asset(int(number))[1]['id']}"}
            case "DELETE", ["releases", "assets", number]:
                release, asset = self._asset(int(number))
                release["assets"].remove(asset)
                return 204, b""
            case "GET", ["releases", number, "assets"]:
                return self._page(
                    [self._described(each) for each in self._release(number)["assets"]], path, query
                )
            case "GET", ["releases", number]:
                return 200, self._shown(self._release(number))
            case "PATCH", ["releases", number]:
                self._release(number).update({"tag_name": f"untagged-{number}"} | json.loads(body))
                return 200, self._shown(self._release(number))
            case "DELETE", ["releases", number]:
                self.releases.remove(self._release(number))
                return 204, b""
        raise KeyError

    def _upload(self, method, path, query, headers, body):
        release, name = self._release(path.split("/")[2]), re.sub(r"[^\w.-]", ".", query["name"]).strip(".")
        if method != "POST" or not headers["Content-Type"] or not headers["Content-Length"]:
            return 400, {"message": "Bad request"}
        if any(each["name"] == name for each in release["assets"]):
            return 422, {"errors": [{"code": "already_exists"}]}
        return 201, self._described(self.add_asset(release, name, body))

    def _page(self, entries, path, query):
        size, page = min(int(query.get("per_page", 30)), 100), int(query.get("page", 1))
        following = (
            f'<{self.api}/api/v3/repos/{REPOSITORY}{path}?per_page={size}&page={page + 1}>; rel="next"'
        )
        return (
            200,
            entries[(page - 1) * size : page * size],
            {"Link": following} if entries[page * size :] else {},
        )

    def _release(self, number):
        return next(each for each in self.releases if str(each["id"]) == number)

    def _asset(self, number):
        return next(
            (release, asset)
            for release in self.releases
            for asset in release["assets"]
            if asset["id"] == number
        )

    def _shown(self, release):
        return release | {"assets": [self._described(each) for each in release["assets"]]}

    def _described(self, asset):
        digest = f"sha256:{hashlib.sha256(asset['content']).hexdigest()}" if self.has_digests else None
        return {key: asset[key] for key in ("id", "name", "state")} | {
            "size": len(asset["content"]),
            "digest": digest,
        }


@contextlib.contextmanager
def running(token):
    github = GitHub(token)
    with contextlib.ExitStack() as stack:
        for name in ("api", "uploads", "storage"):
            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), _handler(github, name)))
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            stack.callback(server.shutdown)
            setattr(github, name, f"http://127.0.0.1:{server.server_port}")
        yield github


def _handler(github, server):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            answer = github.respond(server, self.command, self.path, self.headers, sent)
            if answer is DROP:
                return
            status, content, *headers = answer
            body = content if isinstance(content, bytes) else json.dumps(content).encode()
            with contextlib.suppress(ConnectionError):
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **(headers[0] if headers else {})}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body)

        do_POST = do_PATCH = do_DELETE = do_GET

        def log_message(self, *_):
            pass

    return Handler
