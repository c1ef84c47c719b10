"""HDF5 in and out of memory, so that libhdf5 never meets a full disk, a lock or another file."""

import io
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from tmatui import __version__
from tmatui.arrays import Array
from tmatui.errors import TmatuiError
from tmatui.store.files import file_errors

SIGNATURE = b"\x89HDF\r\n\x1a\n"
LARGEST_BYTES = 2**30
"""For the file, and for its arrays once unpacked. A million labels take about half of it."""
_SEAL = b"tmatui crc32 "
"""Follows the HDF5 data, with its checksum: on damage, libhdf5 may hang or read zeros. It drops this when it writes."""
_DEEPEST = 2
_ANY_TEXT = "surrogatepass"  # a file's name need not be valid Unicode


def encode(kind: str, version: int, attributes: Mapping[str, str | int], arrays: Mapping[str, Array]) -> bytes:
    """A file with `arrays` at their paths. Arrays of type object hold text."""
    buffer = io.BytesIO()
    with h5py.File(buffer, "w") as file:
        file.attrs.update(format=f"tmatui {kind}", format_version=version, written_by=f"tmatui {__version__}")
        file.attrs.update(attributes)
        for name, array in arrays.items():
            if array.dtype == object:
                text = [value.encode(errors=_ANY_TEXT) for value in array]
                file.create_dataset(name, data=np.array(text, dtype=h5py.string_dtype()))
            else:
                packed = {"compression": "gzip", "compression_opts": 1} if array.size else {}
                file.create_dataset(name, data=array, **packed)
    return buffer.getvalue() + _SEAL + b"%08x" % zlib.crc32(buffer.getbuffer())


def decode(path: Path, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Array]]:
    """The attributes and arrays of a file that `encode` made."""
    with file_errors(path, "read"), path.open("rb") as stream:
        if stream.read(len(SIGNATURE)) != SIGNATURE:
            raise TmatuiError(f"{path}: not a tmatui {kind} (it is not an HDF5 file)")
        if stream.seek(0, io.SEEK_END) > LARGEST_BYTES:
            raise TmatuiError(f"{path}: not a tmatui {kind} (it is larger than 1 GiB)")
        stream.seek(0)
        data = stream.read()
    try:
        if data[:-8].endswith(_SEAL) and zlib.crc32(data[: -8 - len(_SEAL)]) != int(data[-8:], 16):
            raise ValueError("it fails its checksum")
        with h5py.File(io.BytesIO(data), "r") as file:
            attributes = dict(file.attrs)
            if attributes.get("format") != f"tmatui {kind}":
                raise TmatuiError(f"{path}: not a tmatui {kind} (it is {attributes.get('format', 'other HDF5 data')})")
            if attributes["format_version"] > version:
                raise TmatuiError(
                    f"{path}: made by a newer tmatui (format {attributes['format_version']}; "
                    f"this one reads up to {version}). Upgrade tmatui to open it"
                )
            datasets = _datasets(file, _DEEPEST)
            if sum(dataset.nbytes for dataset in datasets) > LARGEST_BYTES:
                raise ValueError("its arrays unpack to more than 1 GiB")
            return attributes, {dataset.name[1:]: _values(dataset) for dataset in datasets}
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, OverflowError) as error:
        raise damaged(path, kind, error) from error


def damaged(path: Path, kind: str, cause: Exception) -> TmatuiError:
    return TmatuiError(f"{path}: the {kind} file is damaged or cut short: {cause}")


def _datasets(group: h5py.Group, depth: int) -> list[h5py.Dataset]:
    found = []
    for name in group:
        if not isinstance(group.get(name, getlink=True), h5py.HardLink):
            raise ValueError(f"{name} is a link, which is never followed")
        member = group[name]
        if isinstance(member, h5py.Group) and depth > 1:
            found += _datasets(member, depth - 1)
        elif isinstance(member, h5py.Dataset):
            if member.is_virtual or member.external:
                raise ValueError(f"{name} keeps its data in another file, which is never opened")
            # An unknown filter would make libhdf5 look for a plug-in to load.
            pipeline = member.id.get_create_plist()
            filters = {pipeline.get_filter(index)[0] for index in range(pipeline.get_nfilters())}
            if filters - {h5py.h5z.FILTER_DEFLATE, h5py.h5z.FILTER_FLETCHER32, h5py.h5z.FILTER_SHUFFLE}:
                raise ValueError(f"{name} has an unknown compression")
            found.append(member)
    return found


def _values(dataset: h5py.Dataset) -> Array:
    if not h5py.check_string_dtype(dataset.dtype):
        return np.asarray(dataset[()])
    return np.asarray(dataset.asstr(errors=_ANY_TEXT)[()])
