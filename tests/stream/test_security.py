"""The whole service on a broker that wants TLS, a login, and the ACLs that the docs list."""

import base64
import json
import os
import subprocess
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from confluent_kafka import admin

from onefold.clustering.config.schema import Kafka
from onefold.stream.kafka import security
from tests.support.broker import Broker, Service, free_port
from tests.support.cli import onefold
from tests.support.histories import TANGLE

pytestmark = pytest.mark.slow

PASSWORD = "correct-horse"
ACLS = {
    "TOPIC": ("CREATE", "DESCRIBE", "DESCRIBE_CONFIGS", "READ", "WRITE", "ALTER", "DELETE"),
    "GROUP": ("READ", "DESCRIBE"),
    "TRANSACTIONAL_ID": ("WRITE", "DESCRIBE"),
}


def certify(folder, name, authority=None):
    signed = ["-CA", f"{authority}.pem", "-CAkey", f"{authority}.key"] if authority else []
    leaf = (
        ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
        if authority
        else ["-addext", "keyUsage=keyCertSign"]
    )
    command = [
        "openssl",
        "req",
        "-x509",
        "-newkey",
        "rsa:2048",
        "-nodes",
        "-subj",
        f"/CN={name}",
        *signed,
        *leaf,
    ]
    subprocess.run(
        [*command, "-keyout", f"{name}.key", "-out", f"{name}.pem"],
        cwd=folder,
        check=True,
        capture_output=True,
    )


@pytest.fixture(scope="module")
def secured(broker, tmp_path_factory):
    folder = tmp_path_factory.mktemp("secured")
    for name, authority in (
        ("ca", None),
        ("other", None),
        ("broker", "ca"),
        ("client", "ca"),
        ("stranger", "other"),
    ):
        certify(folder, name, authority)
    (folder / "both.pem").write_text(
        (folder / "broker.key").read_text() + (folder / "broker.pem").read_text()
    )
    secured = Broker(folder)
    secured.sasl, secured.mutual = (f"127.0.0.1:{free_port()}" for _ in range(2))
    listeners = f"PLAINTEXT://{secured.address},SASL_SSL://{secured.sasl},SSL://{secured.mutual}"
    login = "org.apache.kafka.common.security"
    secured.properties = f"""
listeners={listeners},CONTROLLER://127.0.0.1:{secured.controller_port}
advertised.listeners={listeners}
listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL
ssl.keystore.type=PEM
ssl.keystore.location={folder}/both.pem
ssl.truststore.type=PEM
ssl.truststore.location={folder}/ca.pem
listener.name.ssl.ssl.client.auth=required
sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER
listener.name.sasl_ssl.oauthbearer.sasl.jaas.config={login}.oauthbearer.OAuthBearerLoginModule required \
 unsecuredLoginStringClaim_sub="broker";
listener.name.sasl_ssl.plain.sasl.jaas.config={login}.plain.PlainLoginModule required user_ann="{PASSWORD}";
listener.name.sasl_ssl.scram-sha-512.sasl.jaas.config={login}.scram.ScramLoginModule required;
authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer
super.users=User:ANONYMOUS
"""
    secured.start()
    scram = admin.UserScramCredentialUpsertion(
        "ann", admin.ScramCredentialInfo(admin.ScramMechanism.SCRAM_SHA_512, 4096), PASSWORD.encode()
    )
    rules = [
        admin.AclBinding(resource, "locked.", "PREFIXED", user, "*", operation, "ALLOW")
        for resource, operations in ACLS.items()
        for operation in operations
        for user in ("User:ann", "User:CN=client")
    ]
    for future in [
        *secured.admin.alter_user_scram_credentials([scram]).values(),
        *secured.admin.create_acls(rules).values(),
    ]:
        future.result()
    yield secured
    secured.stop()


def bearer(user, seconds=600):
    """An unsigned token, which is what Kafka's own validator takes."""
    parts = ({"alg": "none"}, {"sub": user, "iat": int(time.time()) - 5, "exp": int(time.time()) + seconds})
    return "".join(
        base64.urlsafe_b64encode(json.dumps(part).encode()).decode().rstrip("=") + "." for part in parts
    )


@pytest.fixture
def provider():
    """A stand-in identity provider, whose tokens must soon be renewed."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            form = self.rfile.read(int(self.headers["Content-Length"]))
            login = base64.b64decode(self.headers["Authorization"].removeprefix("Basic ")).decode()
            is_known = (login, form) == (f"ann:{PASSWORD}", b"grant_type=client_credentials")
            self.send_response(200 if is_known else 401)
            self.end_headers()
            self.wfile.write(
                json.dumps({"access_token": bearer("ann", 21), "expires_in": 20}).encode() * is_known
            )

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {"mechanism": "OAUTHBEARER", "token_url": f"http://127.0.0.1:{server.server_port}/token"}
        server.shutdown()


def options(address, **kafka):
    return [
        "--brokers",
        address,
        "--name",
        "locked",
        *(part for item in kafka.items() for part in ("--set", "kafka.{}={}".format(*item))),
    ]


def test_the_whole_service_with_each_way_of_logging_in(secured, provider, tmp_path):
    folder, environment = secured.folder, {"ONEFOLD_KAFKA_PASSWORD": PASSWORD}
    (tmp_path / "password").write_text(f"{PASSWORD}\n")
    (tmp_path / "in.csv").write_text("id,name\n1,aaaaaa\n2,aaaaab\n")
    trust = {"ca_file": folder / "ca.pem"}
    ways = [
        options(secured.sasl, username="ann", **trust),
        options(secured.sasl, username="ann", **provider, **trust),
        options(
            secured.sasl,
            username="ann",
            mechanism="SCRAM-SHA-512",
            password_file=tmp_path / "password",
            **trust,
        ),
        options(secured.mutual, cert_file=folder / "client.pem", key_file=folder / "client.key", **trust),
    ]
    service = Service(secured, "locked", tmp_path)
    try:
        for number, way in enumerate(ways):
            service.options = way
            worker = service.start(TANGLE if number == 0 else None, env=environment).ready()
            run = {"env": os.environ | environment}
            onefold("produce", f"s{number}={tmp_path / 'in.csv'}", "--wait", *way, **run)
            assert len(onefold("export", *way, **run).splitlines()) == 2 * number + 3
            if "kafka.mechanism=OAUTHBEARER" in way:
                time.sleep(18)  # until every first token has expired
                onefold("produce", f"s0={tmp_path / 'in.csv'}", "--wait", *way, **run)
                assert worker.metrics()["onefold_task_restarts_total"] == 0
            assert json.loads(worker.get("/v1/records/s0:1")[1])["size"] == 2 * number + 2
            worker.stop()
            assert PASSWORD not in worker.log.read_text()
            if number == 3:
                assert "; 0 changed" in onefold("rebuild", *way, "--set", "service.shards=2", **run)
        assert not any(
            b"password" in message.value() or b"ca.pem" in message.value()
            for message in secured.read("locked.config")
        )
    finally:
        service.close()


def test_a_wrong_password_or_certificate_is_named(secured, provider, tmp_path):
    def error(address, password=PASSWORD, **kafka):
        environment = os.environ | {"ONEFOLD_KAFKA_PASSWORD": password}
        return onefold(
            "serve", "--config", TANGLE, *options(address, **kafka), env=environment, cwd=tmp_path, fails=True
        )

    folder = secured.folder
    wrong = error(secured.sasl, "wrong-horse", username="ann", ca_file=folder / "ca.pem")
    assert "refused the user name or password" in wrong
    assert "wrong-horse" not in wrong
    assert "certificate is not trusted" in error(secured.sasl, username="ann", ca_file=folder / "other.pem")
    stranger = {"cert_file": folder / "stranger.pem", "key_file": folder / "stranger.key"}
    assert "refused this client's certificate" in error(secured.mutual, ca_file=folder / "ca.pem", **stranger)
    assert "needs a password" in error(secured.sasl, "", username="ann")
    assert "secrets stay out of it" in error(secured.sasl, username="ann", registry_password="x")
    trusting = {"ca_file": folder / "ca.pem"}
    assert "token_url: gave no token" in error(secured.sasl, "wrong", username="ann", **provider, **trusting)
    (tmp_path / "token").write_text(bearer("ann", -60))
    expired = {"mechanism": "OAUTHBEARER", "token_file": tmp_path / "token"}
    assert "refused the token" in error(secured.sasl, **expired, **trusting)


def test_a_token_for_msk_is_signed_with_the_usual_credentials(monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIAEXAMPLE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    kafka = Kafka(mechanism="AWS_MSK_IAM", region="eu-west-1")
    settings = security.native_settings(kafka)
    assert (settings["security.protocol"], settings["sasl.mechanism"]) == ("SASL_SSL", "OAUTHBEARER")
    token, expires, *_ = settings["oauth_cb"]("")
    assert time.time() < expires < time.time() + 1_000
    signed = base64.urlsafe_b64decode(token + "==").decode()
    assert signed.startswith("https://kafka.eu-west-1.amazonaws.com/?Action=kafka-cluster%3AConnect")
    assert "AKIAEXAMPLE" in signed
