import hashlib
from pathlib import Path

import pytest

from tmatui.errors import TmatuiError
from tmatui.imaging.files import content_hash, find_images, name_files, output_stems


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(name)


def test_a_folder_gives_its_images_in_natural_order_and_nothing_else(tmp_path):
    images = ["core 2.JPG", "Core 10.png", "deep/er/é [1].TIFF", "slide.mrxs"]
    clutter = ["Thumbs.db", "._core 2.JPG", ".hidden/a.png", "map.xlsx", "s.h5.cache/a.png", "slide/preview.jpg"]
    touch(tmp_path, *images, *clutter)
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    found = find_images([tmp_path, tmp_path / "core 2.JPG"])
    assert [path.relative_to(tmp_path).as_posix() for path in found] == images


@pytest.mark.parametrize(("name", "cause"), [("gone", "No such file"), ("tables", "no images"), ("d", "nested")])
def test_a_useless_path_is_named(tmp_path, name, cause):
    touch(tmp_path, "tables/map.csv", "d/" * 40 + "a.png")
    with pytest.raises(TmatuiError, match=f"{name}.*{cause}"):
        find_images([tmp_path / name])


@pytest.mark.parametrize(
    ("paths", "taken", "names"),
    [
        (["/x/a.png", "/x/b.png"], [], ["a.png", "b.png"]),
        (["/x/a.png", "/y/a.png", "/y/b.png"], [], ["x/a.png", "y/a.png", "b.png"]),
        (["/p/x/a.png", "/q/x/a.png"], [], ["p/x/a.png", "q/x/a.png"]),
        (["/y/a.png"], ["a.png"], ["y/a.png"]),
        (["/y/z/../a.png"], ["a.png"], ["y/a.png"]),
        (["/a.png"], ["a.png"], ["a.png (2)"]),
        (["/x/\x1b[2J\udcff.png"], [], ["\ufffd[2J\ufffd.png"]),
    ],
)
def test_a_name_has_parent_folders_only_where_it_needs_them(paths, taken, names):
    assert name_files([Path(path) for path in paths], taken) == names


def test_output_files_mirror_names_and_keep_endings_where_stems_collide():
    stems = {
        "a.png": "a.png",
        "A.jpg": "A.jpg",
        "x/b.1.png": "x/b.1",
        "s.svs/A1": "s.svs/A1",
        "s.svs/v1.2": "s.svs/v1.2",
    }
    assert output_stems(stems) == stems


def test_output_files_stay_in_their_folder_and_apart(tmp_path):
    stems = output_stems(["../a.png", "/a.png", "x/../../b", "..", "...png", "a.png", "a.jpg", "a.png.png"])
    assert len(set(stems.values())) == 8
    assert all(tmp_path in (tmp_path / stem).resolve().parents for stem in stems.values())


def test_the_hash_is_sha256_and_covers_the_data_of_a_mirax_slide(tmp_path):
    touch(tmp_path, "a.png", "s.mrxs", "s/Slidedat.ini", "s/Data0000.dat")
    assert content_hash(tmp_path / "a.png") == hashlib.sha256(b"a.png").hexdigest()
    before = content_hash(tmp_path / "s.mrxs")
    touch(tmp_path, "s/Thumbs.db", "s/._Data0000.dat")
    assert content_hash(tmp_path / "s.mrxs") == before
    (tmp_path / "s/Data0000.dat").write_text("scanned again")
    assert content_hash(tmp_path / "s.mrxs") != before
