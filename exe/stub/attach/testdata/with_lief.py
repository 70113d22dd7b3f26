"""Has LIEF check the layout of each file, and writes the section that it finds to FILE.lief."""

import hashlib
import pathlib
import struct
import sys

import lief

section, *paths = sys.argv[1:]
for path in paths:
    binary = lief.parse(path)
    if isinstance(binary, lief.MachO.Binary):
        is_valid, reason = lief.MachO.check_layout(binary)
        assert is_valid, (path, reason)
        signature = bytes(binary.code_signature.content)
        directory = signature[struct.unpack_from(">I", signature, 16)[0] :]
        hashes_at, _, _, pages, limit = struct.unpack_from(">5I", directory, 16)
        signed = pathlib.Path(path).read_bytes()[: binary.code_signature.data_offset]
        want = b"".join(hashlib.sha256(signed[at : at + 4096]).digest() for at in range(0, len(signed), 4096))
        assert (limit, pages * 32, directory[hashes_at:]) == (len(signed), len(want), want), path
    elif isinstance(binary, lief.PE.Binary):
        is_valid, reason = lief.PE.check_layout(binary)
        assert is_valid, (path, reason)
    found = binary.get_section(section)
    size = getattr(found, "virtual_size", found.size)
    pathlib.Path(path + ".lief").write_bytes(bytes(found.content)[:size])
