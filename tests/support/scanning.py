"""The reader, called in this process."""

import functools

import msgspec

from draftgate.policy.settings import ScanSettings
from draftgate.scan import reader
from draftgate.scan.blob import Blob
from draftgate.scan.detector import Detector
from support.containers import as_bytes


@functools.cache
def detector():
    return Detector(guesses=True)


def read(content, using=None, **limits):
    settings = reader.Limits(*msgspec.structs.astuple(ScanSettings(**limits)))
    return reader.read(Blob(as_bytes(content)), using or detector(), settings)


def fingerprints(content, **limits):
    return [secret.fingerprint for _, secret in read(content, **limits).secrets]
