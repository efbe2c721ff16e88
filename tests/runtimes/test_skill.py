import json
import re
import shutil
import socket
import subprocess

import pytest

from headcount.runtimes.coding.teaching import gather_skills


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
def test_the_skills_own_example_sends_the_requests_that_it_says(tmp_path):
    gather_skills(tmp_path / "skills")
    example = re.search(r"```sh\n(.*?)```", (tmp_path / "skills/headcount/SKILL.md").read_text(), re.DOTALL)[1]
    requests = []
    with socket.create_server(("127.0.0.1", 0)) as api:
        env = {
            "PAPERCLIP_API_URL": f"http://127.0.0.1:{api.getsockname()[1]}",
            "PAPERCLIP_API_KEY": "token",
            "PAPERCLIP_RUN_ID": "run",
            "PAPERCLIP_TASK_ID": "ACM-7",
            "PATH": shutil.which("curl").removesuffix("/curl"),
        }
        with subprocess.Popen(["/bin/sh", "-c", example], env=env, stdout=subprocess.PIPE, text=True) as shell:
            for _ in range(2):
                with api.accept()[0] as connection, connection.makefile("rb") as reader:
                    line, *rest = (line.decode().strip() for line in iter(reader.readline, b"\r\n"))
                    headers = dict(header.split(": ") for header in rest)
                    body = json.loads(reader.read(int(headers.get("Content-Length", 0))) or "null")
                    requests.append((line, headers["Authorization"], body))
                    connection.sendall(b"HTTP/1.1 409 Conflict\r\nContent-Length: 0\r\n\r\n")
            assert shell.stdout.read().split() == ["HTTP", "409"] * 2
    assert requests == [
        ("GET /api/agents/me HTTP/1.1", "Bearer token", None),
        ("POST /api/issues/ACM-7/comments HTTP/1.1", "Bearer token", {"body": "The tests pass."}),
    ]
