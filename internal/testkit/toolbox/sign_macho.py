"""sign_macho.py CERT KEY FILE: adds a certificate's signature to a program that has an ad-hoc one."""

import hashlib
import struct
import subprocess
import sys
from pathlib import Path

LC_SEGMENT_64, LC_CODE_SIGNATURE, ROOM = 0x19, 0x1D, 4096

cert, key, path = sys.argv[1:]
data = bytearray(Path(path).read_bytes())
at = 32
for _ in range(struct.unpack_from("<I", data, 16)[0]):
    kind, size = struct.unpack_from("<II", data, at)
    if kind == LC_SEGMENT_64 and data[at + 8 : at + 18] == b"__LINKEDIT":
        struct.pack_into("<Q", data, at + 48, struct.unpack_from("<Q", data, at + 48)[0] + ROOM)
    if kind == LC_CODE_SIGNATURE:
        start, length = struct.unpack_from("<II", data, at + 8)
        struct.pack_into("<I", data, at + 12, length + ROOM)
    at += size

directory_at = start + struct.unpack_from(">I", data, start + 16)[0]
directory = data[directory_at : directory_at + struct.unpack_from(">I", data, directory_at + 4)[0]]
hashes_at = struct.unpack_from(">I", directory, 16)[0]
directory[hashes_at : hashes_at + 32] = hashlib.sha256(data[: 1 << directory[39]]).digest()
command = ["openssl", "cms", "-sign", "-binary", "-outform", "DER", "-signer", cert, "-inkey", key]
message = subprocess.run(command, input=bytes(directory), stdout=subprocess.PIPE, check=True).stdout
blobs = directory + struct.pack(">II", 0xFADE0B01, 8 + len(message)) + message
index = struct.pack(">7I", 0xFADE0CC0, 28 + len(blobs), 2, 0, 28, 0x10000, 28 + len(directory))
Path(path).write_bytes(data[:start] + (index + blobs).ljust(length + ROOM, b"\0"))
