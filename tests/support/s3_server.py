"""SeaweedFS on loopback, as a real S3-compatible server that checks signatures."""

import json
import os
import socket
import subprocess
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path

import httpx

from tests.support.conda import conda_program
from tests.support.waiting import until

KEY, SECRET = "made-up-key", "made-up-secret"
BUCKET = "headcount"


def _free_ports(names):
    with ExitStack() as probes:
        return {name: probes.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for name in names}


def _start(folder, ports):
    folder.mkdir()
    identity = {"name": "tests", "credentials": [{"accessKey": KEY, "secretKey": SECRET}], "actions": ["Admin"]}
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    options = ["-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.telemetry=false", "-dir=.", "-volume.max=20"]
    options += ["-master.volumeSizeLimitMB=64", "-volume.minFreeSpace=0", "-master.peers=none", "-s3"]
    options += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"]
    options += [f"-{name}={port}" for name, port in ports.items()]
    with (folder / "log").open("w") as log:
        env = {"PATH": os.defpath, "HOME": str(folder)}
        return subprocess.Popen(
            [conda_program("seaweedfs", "weed"), "server", *options], cwd=folder, env=env, stdout=log, stderr=log
        )


@asynccontextmanager
async def s3_server(folder: Path):
    """Gives the AWS_* variables that reach it. It has one empty bucket."""
    ports = _free_ports(f"{part}.port{kind}" for part in ("master", "volume", "filer", "s3") for kind in ("", ".grpc"))
    process = _start(folder, ports)
    endpoint = f"http://127.0.0.1:{ports['s3.port']}"
    try:
        async with httpx.AsyncClient(trust_env=False) as http:

            async def has_bucket():
                assert process.poll() is None, (folder / "log").read_text()[-2000:]
                try:
                    await http.get(f"{endpoint}/status")
                    return (await http.post(f"http://127.0.0.1:{ports['filer.port']}/buckets/{BUCKET}/")).is_success
                except httpx.TransportError:
                    return False

            await until(has_bucket, "SeaweedFS to start")
        yield {"AWS_ENDPOINT_URL": endpoint, "AWS_ACCESS_KEY_ID": KEY, "AWS_SECRET_ACCESS_KEY": SECRET}
    finally:
        process.kill()
        process.wait()
