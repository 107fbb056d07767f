"""A client of an earlier release's agent.proto is understood by today's agent, on loopback."""

import socket
import struct
import subprocess

import pytest
from conftest import BIN, ROOT
from loopback import DEVICES, Agents
from release import RELEASES

pytestmark = pytest.mark.parametrize("release", RELEASES, ids=str)


def output(*command, data=b""):
    done = subprocess.run(command, input=data, capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout


def parse(text):
    """protoc's text format, with a list of values for each field."""
    stack = [{}]
    for line in map(str.strip, text.decode().splitlines()):
        if line == "}":
            stack.pop()
        elif line.endswith(" {"):
            stack[-1].setdefault(line[:-2], []).append(message := {})
            stack.append(message)
        else:
            key, value = line.split(": ", 1)
            stack[-1].setdefault(key, []).append(value.strip('"'))
    return stack[0]


def declarations(proto, scratch):
    """A line for each field and each method, with all that a client depends on."""
    output("protoc", "-I", proto.parent, proto, "-o", scratch)
    file, = parse(output("protoc", "--decode=google.protobuf.FileDescriptorSet",
                         "google/protobuf/descriptor.proto", data=scratch.read_bytes()))["file"]
    lines = set()
    for owner in file["message_type"] + file["service"]:
        oneofs = [oneof["name"] for oneof in owner.get("oneof_decl", [])]
        for member in owner.get("field", []) + owner.get("method", []):
            member["oneof"] = [oneofs[int(index)] for index in member.pop("oneof_index", [])]
            lines.add(f"{file['package'][0]}.{owner['name'][0]} {sorted(member.items())}")
    return lines


def test_every_message_field_and_method_is_still_declared(release, tmp_path):
    old = declarations(release.folder / "source/agent.proto", tmp_path / "old")
    assert any("Exchange" in line for line in old)
    assert old - declarations(ROOT / "hw/control/agent.proto", tmp_path / "new") == set()


class Client:
    """gRPC by hand, so that no code but the release's agent.proto decides the bytes."""

    def __init__(self, release, port):
        self.protoc = ["protoc", "-I", release.folder / "source", "agent.proto"]
        self.url = f"http://127.0.0.1:{port}/fabricscope.rpc.Agent/Exchange"

    def exchange(self, *requests):
        text = "protocol_version: 1 deadline_ms: 60000 " + " ".join(
            f"deliveries {{ request {{ {request} }} }}" for request in requests)
        bundle = output(*self.protoc, "--encode=fabricscope.rpc.Bundle", data=text.encode())
        frame = output("curl", "--disable", "--silent", "--show-error", "--noproxy", "127.0.0.1",
                       "--http2-prior-knowledge", "-H", "content-type: application/grpc",
                       "-H", "te: trailers", "--data-binary", "@-", self.url,
                       data=struct.pack(">?I", False, len(bundle)) + bundle)
        answers = parse(output(*self.protoc, "--decode=fabricscope.rpc.Answers", data=frame[5:]))
        assert len(answers.get("responses", [])) == len(requests)
        return answers["responses"]

    def open_nics(self):
        response, = self.exchange(f'describe {{ transport: "udp" devices: {DEVICES["host0"]} }}')
        assert "error" not in response
        return response["description"][0]


@pytest.fixture
def client(release, tmp_path):
    with Agents(BIN, tmp_path) as agents:
        yield Client(release, agents.ports["host0"])


def train(nic, address, queue):
    peer = "".join(f"\\{byte:03o}" for byte in socket.inet_pton(socket.AF_INET6,
                                                                f"::ffff:{address}"))
    return (f'{{ id: 3 nic: {nic.get("handle", [0])[0]} peer: "{peer}" peer_queue: {queue} '
            "source_port: 61001 packet_count: 5 }")


def test_the_agent_serves_every_kind_of_request(client):
    description = client.open_nics()
    near, far = description["nics"]
    assert near["address"] + far["address"] == DEVICES["host0"]
    out = train(near, far["address"][0], far["queue"][0])
    back = train(far, near["address"][0], near["queue"][0])
    incarnation = int(description["incarnation"][0])
    responses = client.exchange(*(f"incarnation: {incarnation} {request}" for request in (
        f"arm {{ token: 9 trains {back} lifetime_ms: 60000 setup_ms: 5000 }}",
        f"fire {{ token: 9 trains {out} payload_bytes: 64 packets_per_second: 1000 "
        "timeout_ns: 10000000000 setup_ms: 5000 }",
        "collect { token: 9 }",
        f"trace {{ flows {out} max_hops: 1 timeout_ms: 20 traces_per_second: 100 }}",
        "read_counters { nics: 0 }",
        'diagnostic { name: "counters" }',
        'examine { transport: "udp" devices: "nosuch0" }')))
    assert [response["error"] for response in responses if "error" in response] == []
    _, fired, collected, traced, counted, _, examined = responses
    for tally in fired["tallies"][0], collected["tallies"][0]:
        assert tally["request_count"] == tally["reply_count"] == ["5"]
    assert int(fired["tallies"][0]["rtt_p99_ns"][0]) >= int(fired["tallies"][0]["rtt_p50_ns"][0])
    assert len(traced["traces"]) == 1 and "unsupported" not in traced["traces"][0]
    assert len(counted["counters"][0]["totals"]) >= 8
    assert examined["checks"][0]["verdict"] == ["failed"]
    stale, = client.exchange(f"incarnation: {incarnation ^ 2} collect {{ token: 9 }}")
    assert stale["restarted"] == ["true"]


def test_the_agent_answers_a_probe_packet_of_version_1(client):
    nic = client.open_nics()["nics"][0]
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as prober:
        prober.bind(("127.0.63.1", 0))
        prober.settimeout(30)
        client.exchange(f"arm {{ token: 9 trains {train(nic, *prober.getsockname())} "
                        "lifetime_ms: 60000 setup_ms: 5000 }")
        # Signature, version, kind, token, train and sequence number: see hw/README.md.
        head = struct.Struct(">4sB2xBQII")
        prober.sendto(head.pack(b"FSCP", 1, 1, 9, 3, 4).ljust(64, b"\0"),
                      (nic["address"][0], int(nic["queue"][0])))
        reply = prober.recv(4096)
    assert (head.unpack_from(reply), len(reply)) == ((b"FSCP", 1, 2, 9, 3, 4), 64)
