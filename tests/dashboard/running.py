"""The dashboard as its command starts it."""

import http.client
import json
import subprocess
from urllib.parse import parse_qs, urlencode, urlsplit

from tests.support import COMMAND


class Dashboard:
    def __init__(self, *arguments, **options):
        self.process = subprocess.Popen(
            [*COMMAND, *arguments, "--port", "0"],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            **options,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url.startswith("http://127.0.0.1:"), self.process.stderr.read()
        self.port = urlsplit(self.url).port
        (self.token,) = parse_qs(urlsplit(self.url).query)["token"]
        self._connections = []

    def request(self, path, method="GET", **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        self._connections.append(connection)
        connection.request(method, path, headers=headers)
        return connection.getresponse()

    def call(self, name, **parameters):
        return self.request(f"/api/{name}?{urlencode(parameters | {'token': self.token})}")

    def get(self, name, **parameters):
        response = self.call(name, **parameters)
        assert response.status == 200, response.read()
        return json.load(response)

    def stop(self):
        """Gives what it wrote to stderr."""
        self.process.terminate()
        try:
            return self.process.communicate(timeout=60)[1]
        finally:
            self.process.kill()
            for connection in self._connections:
                connection.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self.process.returncode is None:
            assert self.stop() == ""


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
