"""A store in a bucket, on a real S3 server on loopback: the commands, the API and Dask."""

import json
import logging
import random
import threading
from pathlib import Path

import boto3
import fsspec
import pytest
from distributed import Client, LocalCluster
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

from smithlib import InputError, Store, cluster
from smithlib.core.model import iso_time

URL = "s3://team/sessions"
KEY = "loopback"


class Bucket:
    """The server, counting the bytes of each answer and knowing one access key."""

    def __init__(self):
        self.application = DomainDispatcherApplication(create_backend_app)
        self.sent = 0

    def __call__(self, environ, start_response):
        if f"Credential={KEY}/" not in environ.get("HTTP_AUTHORIZATION", ""):
            start_response("403 Forbidden", [("Content-Type", "application/xml")])
            # A body after HEAD would be read as the start of the next answer.
            refusal = b"<Error><Code>InvalidAccessKeyId</Code><Message>unknown key</Message></Error>"
            return [] if environ["REQUEST_METHOD"] == "HEAD" else [refusal]
        body = b"".join(self.application(environ, start_response))
        self.sent += len(body)
        return [body]


@pytest.fixture(scope="module")
def local(tmp_path_factory):
    store, rng = Store(tmp_path_factory.mktemp("sessions")), random.Random(0)
    words = ["".join(rng.choices("abcdefgh", k=6)) for _ in range(600)]
    for number in range(12):
        with store.create(f"name{number}", id=f"s{number}", staged=True) as session, session.batch():
            for _ in range(700 if number == 3 else 60):
                session.append("user", " ".join(rng.choices(words, k=400)))
            session.append("assistant", "the needle" if number == 7 else f"error {number}")
    return store


@pytest.fixture(scope="module")
def server():
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server("127.0.0.1", 0, Bucket(), threaded=True)
    thread = threading.Thread(target=server.serve_forever)
    thread.start()
    yield server
    server.shutdown()
    thread.join()


@pytest.fixture(autouse=True)
def bucket(server, local, monkeypatch):
    settings = {"ENDPOINT_URL": f"http://127.0.0.1:{server.port}", "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": "x"}
    for name, value in {**settings, "DEFAULT_REGION": "us-east-1", "EC2_METADATA_DISABLED": "true"}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    fsspec.get_filesystem_class("s3").clear_instance_cache()
    client = boto3.Session().client("s3")
    client.create_bucket(Bucket="team")
    for path in Path(local.path).iterdir():
        client.put_object(Bucket="team", Key=f"sessions/{path.name}", Body=path.read_bytes())
    server.app.client, server.app.sent = client, 0
    return server.app


def test_the_read_commands_give_what_they_give_locally(sh, local):
    script = "smith-ls; smith-grep 'error 1' | smith-cat -C 1; smith-cat --json name3 | cksum; smith-verify -v --deep"
    assert sh(script, env={"SMITH_DIR": URL}).stdout == sh(script, env={"SMITH_DIR": local.path}).stdout


def test_a_url_is_a_ref_and_can_be_forked_to_a_local_store(sh, store):
    id = sh(f"smith-grep needle {URL}/s7.smith | smith-fork").stdout.strip()
    assert store.open(id).tail(1)[0].text == "the needle"


def test_selective_reads_fetch_little(bucket, local):
    size = sum(info.bytes for info in local.list())
    assert [str(match.ref) for match in Store(URL).grep("needle")] == ["s7:61"]
    assert bucket.sent < size / 5
    bucket.sent = 0
    assert Store(URL).open("s3").tail(1)[0].text == "error 3"
    assert bucket.sent < 40_000


def test_writing_to_a_url_is_refused(sh):
    store = Store(URL)
    for write in store.create, lambda: store.resume("s1"), lambda: store.fork("s1"), lambda: store.scrub("s1", ["x"]):
        with pytest.raises(InputError, match="can only be read"):
            write()
    assert "can only be read" in sh(f"smith-import --dir {URL} .", status=2).stderr


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("smith-ls --dir s3://missing/sessions", "no such bucket"),
        (f"AWS_ACCESS_KEY_ID=other smith-grep --dir {URL} x", "access refused"),
        (f"AWS_ACCESS_KEY_ID=other smith-cat --dir {URL} s1", "access refused"),
        ("smith-verify --dir nonsense://x", "not known"),
    ],
)
def test_a_store_out_of_reach_is_one_clear_line(sh, command, cause):
    message = sh(command, status=2).stderr
    assert cause in message and message.count("\n") == 1


def test_dask_gives_the_results_of_the_commands(sh, bucket, local):
    def printed(command, status=0):
        return sorted(map(json.loads, sh(command, status, env={"SMITH_DIR": URL}).stdout.splitlines()), key=str)

    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as workers, Client(workers):
        store = Store(URL)
        matches = cluster.grep(store, r"ERROR \d", ignore_case=True, partition_size=5).compute()
        assert sorted([str(m.ref), iso_time(m.time_ms), m.line] for m in matches) == sorted(
            [m["ref"], m["time"], m["line"]] for m in printed(r"smith-grep --json -i 'ERROR \d'")
        )
        entries = cluster.entries(store, partition_size=5).compute()
        assert len(matches) == 11 and sorted(entries, key=str) == printed("smith-ls | smith-cat --all --json")
        damaged = Path(local.path, "s7.smith").read_bytes().replace(b"the needle", b"The needle", 1)
        bucket.client.put_object(Bucket="team", Key="sessions/s7.smith", Body=damaged)
        findings = cluster.verify(store, partition_size=5).compute()
        assert [json.loads(json.dumps(f.to_json())) for f in findings] == printed("smith-verify --json", 1)


def test_dask_takes_bad_files_and_arguments_as_the_api_does(store, tmp_path):
    with store.create() as session:
        session.append("user", "word")
        session.append("tool", "word")
    assert len(cluster.grep(store, "word", kinds=iter(["tool"])).compute(scheduler="sync")) == 1
    (tmp_path / "store" / "empty.smith").touch()
    assert len(cluster.entries(store, on_error=lambda _: None).compute(scheduler="sync")) == 2
    with pytest.raises(InputError, match="at least 1"):
        cluster.entries(store, partition_size=0)


def test_a_server_refuses_a_store_at_a_url(sh, store):
    assert "can only be read" in sh(f"smith-run --rpc --dir file://{store.path}", status=2).stderr


def test_folders_at_a_url_are_read_and_each_session_counts_once(sh, bucket, local, store):
    for folder, ids in ("laptop", ["s1", "s2"]), ("server/2026", ["s2", "s7"]):
        for id in ids:
            data = Path(local.path, f"{id}.smith").read_bytes()
            bucket.client.put_object(Bucket="team", Key=f"machines/{folder}/{id}.smith", Body=data)
    url = "s3://team/machines"
    assert sorted(sh(f"smith-ls --names --dir {url}").stdout.split()) == ["name1", "name2", "name7"]
    for pattern, line in ("needle", "the needle"), ("error 2", "error 2"):
        assert sh(f"smith-grep --dir {url} '{pattern}' | smith-cat --dir {url} --format raw").stdout == f"{line}\n"
    assert sh(f"smith-find --dir {url} needle").stdout.startswith("s7:61 ")
    matches = cluster.grep(Store(url), "needle|error", partition_size=1).compute(scheduler="sync")
    assert sorted(str(match.ref) for match in matches) == sorted(str(m.ref) for m in Store(url).grep("needle|error"))
    with Store([store.path, url]).resume("s7") as session:
        assert session.append("user", "going on").entry == 62 and session.path == f"{store.path}/s7.smith"
