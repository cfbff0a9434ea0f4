"""Ways to reach the product as its users do."""

import json
import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

COMMAND = [sys.executable, "-m", "recall_vault"]
LONG_RUN = bool(os.environ.get("RECALL_VAULT_LONG_TESTS"))


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "init.defaultBranch=main"]
    done = subprocess.run(["git", "-C", folder, *identity, *arguments], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def cli(*arguments, stdin="", check=True, **options):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=stdin, capture_output=True, encoding="utf-8", **options
    )
    assert not check or done.returncode == 0, done.stderr
    return done


def cli_json(*arguments, **options):
    return json.loads(cli(*arguments, "--json", **options).stdout)


def write(vault, path, text, project="shop"):
    """A file saved by hand."""
    file = vault.layout.folder_of(project) / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text if isinstance(text, bytes) else text.encode())
    return file


def file_of(vault, note_id):
    with vault.reading():
        note = vault.find(note_id)
    return vault.layout.folder_of(note.project) / note.path


def ids(reply):
    return [result["id"] for result in reply["results"]]


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.02)
    return result


def remove_tree(folder):
    """On Windows a deleted folder stays until its watchers let go."""
    eventually(lambda: shutil.rmtree(folder, ignore_errors=True) or not folder.exists())


class ToolError(Exception):
    pass


class StdioServer:
    """A server process that a test can kill, spoken to in plain JSON-RPC."""

    def __init__(self, command=(*COMMAND, "serve"), **options):
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **options)
        self._requests = 0
        client = {"name": "test", "version": "0"}
        self.request("initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client})
        self.send({"method": "notifications/initialized"})

    def request(self, method, params):
        self._requests += 1
        self.send({"id": self._requests, "method": method, "params": params})
        for line in self.process.stdout:
            if (
                line.startswith(b"{")
                and line.endswith(b"\n")
                and (reply := json.loads(line)).get("id") == self._requests
            ):
                if "error" in reply:
                    raise ToolError(reply["error"])
                return reply["result"]
        raise BrokenPipeError("the server has exited")

    def text(self, tool, /, **arguments):
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "\n".join(block.get("text", "") for block in result["content"])
        if result.get("isError"):
            raise ToolError(text)
        return text

    def call(self, tool, /, **arguments):
        return json.loads(self.text(tool, **arguments))

    def close(self):
        with suppress(OSError):
            self.process.stdin.close()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()
            self.process.stdout.close()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def send(self, message):
        try:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()
        except OSError as error:  # Windows calls it an invalid argument
            raise BrokenPipeError("the server has exited") from error
