"""A small client of the Debug Adapter Protocol."""

import json
import os
import select
import subprocess
from typing import Any

from support.jvm import PATIENCE_SECONDS
from support.paths import PROGRAMS
from support.product import Json, Product


def framed(body: bytes) -> bytes:
    return b"Content-Length: %d\r\n\r\n%s" % (len(body), body)


def line_of(file: str, marker: str) -> int:
    lines = (PROGRAMS / file).read_text().splitlines(keepends=True)
    return next(number for number, line in enumerate(lines, 1) if marker in line)


def values(variables: dict[str, Json]) -> dict[str, str]:
    return {name: variable["value"] for name, variable in variables.items()}


class Client:
    """Runs `jvmscope dap ARGUMENTS`. `events` holds those that `event` has not taken."""

    def __init__(
        self, product: Product, *arguments: object, env: dict[str, str] | None = None
    ) -> None:
        self.process = subprocess.Popen(
            product.command("dap", *arguments),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=env or product.env,
        )
        self.events: list[Json] = []
        self._unread = b""
        self._sent = 0

    def write(self, data: bytes) -> None:
        assert self.process.stdin
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def _read_more(self) -> None:
        assert self.process.stdout
        assert select.select([self.process.stdout], [], [], PATIENCE_SECONDS)[0], "no answer"
        chunk = os.read(self.process.stdout.fileno(), 1 << 20)
        assert chunk, f"the server ended with {self.process.wait()}"
        self._unread += chunk

    def _read(self) -> Json:
        while b"\r\n\r\n" not in self._unread:
            self._read_more()
        header, _, self._unread = self._unread.partition(b"\r\n\r\n")
        length = int(header.removeprefix(b"Content-Length: "))
        while len(self._unread) < length:
            self._read_more()
        message: Json = json.loads(self._unread[:length].decode())
        self._unread = self._unread[length:]
        return message

    def response(self) -> Json:
        while (message := self._read())["type"] == "event":
            self.events.append(message)
        return message

    def event(self, *names: str) -> Any:
        while not (found := [event for event in self.events if event["event"] in names]):
            self.events.append(self._read())
        self.events.remove(found[0])
        return found[0].get("body")

    def send(self, command: str, **arguments: object) -> Json:
        self._sent += 1
        request = {"seq": self._sent, "type": "request", "command": command, "arguments": arguments}
        self.write(framed(json.dumps(request).encode()))
        response = self.response()
        assert (response["request_seq"], response["command"]) == (self._sent, command)
        return response

    def ask(self, command: str, **arguments: object) -> Any:
        """The body of a response that must be a success."""
        response = self.send(command, **arguments)
        assert response["success"], response
        return response["body"]

    def refusal(self, command: str, **arguments: object) -> str:
        response = self.send(command, **arguments)
        assert not response["success"], response
        return str(response["message"])

    def start(self, command: str = "launch", **arguments: object) -> Any:
        """Opens a target as an editor does, and returns the `stopped` event."""
        self.ask("initialize", adapterID="jvmscope")
        self.event("initialized")
        self.ask(command, **arguments)
        self.ask("configurationDone")
        return self.event("stopped", "exited")

    def frames(self, thread: str, **arguments: object) -> Any:
        (found,) = (each for each in self.ask("threads")["threads"] if each["name"] == thread)
        return self.ask("stackTrace", threadId=found["id"], **arguments)["stackFrames"]

    def frame(self, thread: str, prefix: str) -> Any:
        return next(frame for frame in self.frames(thread) if frame["name"].startswith(prefix))

    def variables(self, parent: Json, **arguments: object) -> dict[str, Json]:
        body = self.ask("variables", variablesReference=parent["variablesReference"], **arguments)
        return {variable["name"]: variable for variable in body["variables"]}

    def scope(self, frame: Json, name: str) -> dict[str, Json]:
        scopes = self.ask("scopes", frameId=frame["id"])["scopes"]
        return self.variables(next(scope for scope in scopes if scope["name"] == name))

    def close(self) -> int:
        """Ends the input, and returns the exit code."""
        try:
            self.process.communicate(timeout=PATIENCE_SECONDS)
        finally:
            self.process.kill()
        return self.process.returncode
