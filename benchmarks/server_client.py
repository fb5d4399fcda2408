"""A bare LSP client, which adds almost nothing to the times that it measures."""

import asyncio
import contextlib
import itertools
import json
import re
from collections import defaultdict
from pathlib import Path


class Client:
    def __init__(self, process):
        self._process = process
        self._ids = itertools.count()
        self._awaited = defaultdict(asyncio.get_running_loop().create_future)
        self._versions = defaultdict(itertools.count)
        self._reader = asyncio.ensure_future(self._read())

    @classmethod
    @contextlib.asynccontextmanager
    async def initialized(cls, command):
        pipe = asyncio.subprocess.PIPE
        process = await asyncio.create_subprocess_exec(*command, stdin=pipe, stdout=pipe)
        client = cls(process)
        try:
            documents = {
                "publishDiagnostics": {"versionSupport": True},
                "hover": {"contentFormat": ["markdown"]},
                "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
            }
            capabilities = {"textDocument": documents, "experimental": {"yalla": ["status"]}}
            await client.request("initialize", capabilities=capabilities)
            client.notify("initialized")
            yield client
            await client.request("shutdown")
        finally:
            client._reader.cancel()
            client.notify("exit")
            await process.communicate()

    def notify(self, method, **parameters):
        self._send(method=method, params=parameters or None)

    async def request(self, method, **parameters):
        self._send(id=(number := next(self._ids)), method=method, params=parameters or None)
        return (await self._awaited[number])["result"]

    def set_text(self, uri, text):
        """Open or change a document. The future that this returns waits for its diagnostics."""
        version = next(self._versions[uri])
        document = {"uri": uri, "version": version}
        if version:
            changes = [{"text": text}]
            self.notify("textDocument/didChange", textDocument=document, contentChanges=changes)
        else:
            document |= {"languageId": "cpp", "text": text}
            self.notify("textDocument/didOpen", textDocument=document)
        return self._awaited[uri, version]

    async def status(self, uri, kind):
        """The text of the first status of this kind that the document has."""
        return (await self._awaited[uri, kind])["params"]["detail"]

    def megabytes(self):
        """The proportional set size of the server and its children."""
        pids = [self._process.pid]
        for listing in Path(f"/proc/{pids[0]}/task").glob("*/children"):
            pids += listing.read_text().split()
        summaries = (Path(f"/proc/{pid}/smaps_rollup").read_text() for pid in pids)
        return sum(int(re.search(r"Pss:\s+(\d+)", summary)[1]) for summary in summaries) / 1024

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._process.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))

    async def _read(self):
        stream = self._process.stdout
        while True:
            length = re.search(rb"Length: (\d+)", await stream.readuntil(b"\r\n\r\n"))[1]
            message = json.loads(await stream.readexactly(int(length)))
            if "method" not in message:
                key = message["id"]
            elif message["method"] == "textDocument/publishDiagnostics":
                key = message["params"]["uri"], message["params"].get("version")
            elif message["method"] == "yalla/status":
                key = message["params"]["uri"], message["params"]["kind"]
            else:
                continue
            if not self._awaited[key].done():
                self._awaited[key].set_result(message)
