"""A server on loopback that answers as UCSC and the GDC API are documented to."""

import hashlib
import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlparse


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def listing(self, query):
        conditions = json.loads(query["filters"])["content"]
        wanted = {c["content"]["field"]: c["content"]["value"][0] for c in conditions}
        assert wanted["data_type"] == "Masked Somatic Mutation"
        assert wanted["access"] == "open"
        files = self.server.projects.get(wanted["cases.project.project_id"], {})
        # Without `sort`, the order may change from page to page.
        names = sorted(files, reverse="sort" not in query and len(self.server.requests) % 2 == 0)
        start, size = int(query.get("from", 0)), min(int(query.get("size", 10)), 7)
        hits = [
            {"id": name, "file_id": name, "md5sum": hashlib.md5(files[name]).hexdigest()}
            for name in names[start : start + size]
        ]
        pagination = {"count": len(hits), "total": len(names), "from": start, "size": size}
        return json.dumps({"data": {"hits": hits, "pagination": pagination}}).encode()

    def do_GET(self):
        url, server = urlparse(self.path), self.server
        server.requests.append(url.path)
        mafs = {f"/data/{n}": c for files in server.projects.values() for n, c in files.items()}
        body = (server.files | mafs).get(url.path)
        if url.path == "/files":
            body = self.listing({key: value[0] for key, value in parse_qs(url.query).items()})
        fault = server.faults[url.path].pop(0) if server.faults.get(url.path) else None
        if body is None or isinstance(fault, int):
            self.send_error(fault or 404)
            return
        body = b"<html>sign in</html>" if fault == "wrong" else body
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if fault == "cut" else body)


@contextmanager
def serve():
    """`faults` maps a path to what its next requests get: a status, "cut" or "wrong"."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.projects, server.faults, server.requests = {}, {}, {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
