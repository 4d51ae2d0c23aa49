"""Token-shaped strings, made as the tests run so that none is committed. None is a real credential."""

import base64
import hashlib
import random
import string
import textwrap
import zlib

BASE62 = string.digits + string.ascii_uppercase + string.ascii_lowercase


def characters(length, alphabet=BASE62, seed=0):
    return "".join(random.Random(f"{seed}/{length}/{alphabet}").choices(alphabet, k=length))


def with_checksum(prefix, seed=0):
    """GitHub's and npm's form: thirty random characters, then their CRC-32 in base 62."""
    body = characters(30, seed=seed)
    checksum = zlib.crc32(body.encode())
    return prefix + body + "".join(BASE62[checksum // 62**place % 62] for place in range(5, -1, -1))


def github_token(seed=0):
    return with_checksum("ghp_", seed)


def key_bytes(seed=0):
    return b"\x30\x82\x01\x2c" + random.Random(seed).randbytes(300)


def private_key(seed=0, kind="RSA "):
    body = "\n".join(textwrap.wrap(base64.b64encode(key_bytes(seed)).decode(), 64))
    return f"-----BEGIN {kind}PRIVATE KEY-----\n{body}\n-----END {kind}PRIVATE KEY-----\n"


def fingerprint(secret):
    return "sha256:" + hashlib.sha256(secret if isinstance(secret, bytes) else secret.encode()).hexdigest()
