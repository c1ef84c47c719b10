"""Files that are not what they should be."""

import h5py
import numpy as np
import pytest

from tmatui import Study, TmatuiError


@pytest.fixture
def path(study):
    study.label("a.png", 200, 200, "benign")
    study.close()
    return study.path


def refused(path, cause):
    before = path.read_bytes()
    with pytest.raises(TmatuiError, match=rf"{path.name}: .*{cause}"):
        Study.open(path)
    return path.read_bytes() == before and not path.with_suffix(".h5.lock").exists()


def test_a_study_from_a_newer_version(path):
    with h5py.File(path, "a") as file:
        file.attrs["format_version"] = 2
    assert refused(path, "newer tmatui")


@pytest.mark.parametrize(("kept", "cause"), [(0, "not an HDF5 file"), (0.5, "cut short")])
def test_a_truncated_study(path, kept, cause):
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * kept)])
    assert refused(path, cause)


def test_other_hdf5_data(tmp_path):
    h5py.File(tmp_path / "other.h5", "w").close()
    assert refused(tmp_path / "other.h5", "not a tmatui study")


def test_changed_text_is_noticed(path):
    path.write_bytes(path.read_bytes().replace(b"benign", b"bemign"))
    assert refused(path, "damaged")


def test_a_changed_number_is_noticed(path):
    with h5py.File(path) as file:
        start = file["labels/x"].id.get_chunk_info(0).byte_offset
    data = bytearray(path.read_bytes())
    data[start + 4] ^= 0xFF
    path.write_bytes(data)
    assert refused(path, "damaged")


@pytest.mark.parametrize("way", ["external link", "soft link", "external storage", "virtual"])
def test_no_other_file_is_read(path, tmp_path, way):
    other = tmp_path / "private.h5"
    with h5py.File(other, "w") as file:
        file["x"] = [42.0]
    with h5py.File(path, "a") as file:
        del file["labels/x"]
        if way == "external storage":
            file.create_dataset("labels/x", (1,), float, external=[(other, 0, 8)])
        elif way == "virtual":
            layout = h5py.VirtualLayout((1,), float)
            layout[:] = h5py.VirtualSource(other, "x", (1,))
            file.create_virtual_dataset("labels/x", layout)
        else:
            file["labels/x"] = h5py.ExternalLink(other, "x") if way == "external link" else h5py.SoftLink("/labels/y")
    assert refused(path, "never")


def test_a_small_file_cannot_claim_a_vast_array(path):
    with h5py.File(path, "a") as file:
        file.create_dataset("labels/vast", (2**40,), np.uint8, chunks=(1024,))
    assert refused(path, "more than 1 GiB")
