import cv2
import numpy as np
from skimage.feature import local_binary_pattern
from skimage.measure import label as connected_pieces

from tmatui.imaging.drawn import draw_core
from tmatui.nuclei import slic
from tmatui.nuclei.tmarker_features import describe, local_binary_patterns


def test_there_is_a_connected_superpixel_for_each_square_of_two_radii():
    labels, count = slic.superpixels(draw_core(0, (320, 192), on_glass=False).rgb)
    assert count == 320 * 192 / (4 * 8**2)
    pieces = connected_pieces(labels, background=-1, connectivity=1).max()
    assert pieces == len(np.unique(labels[labels >= 0])) > 0.97 * count
    assert np.mean(labels < 0) < 0.03


def test_a_superpixel_follows_a_disc():
    rgb = cv2.circle(np.full((96, 96, 3), 230, np.uint8), (42, 39), 8, (60, 80, 160), -1)
    labels, count = slic.superpixels(rgb)
    middle = slic.middles(labels, count)[[labels[39, 42]]]
    assert middle.tolist() == [[42, 39]]
    assert np.abs(slic.rays(labels, middle) - 8).max() <= 1.5


def test_the_features_are_colours_then_patterns_then_gradients():
    rgb = np.empty((64, 64, 3), np.uint8)
    rgb[:] = (16 * 1, 16 * 2, 16 * 3)
    rgb[:, 32:] = 200
    labels = np.tile(np.arange(64, dtype=np.int32) // 16, (64, 1))
    flat, edge = describe(rgb, labels, np.array([[8, 32], [34, 32]]))
    assert len(flat) == 642
    assert np.flatnonzero(flat).tolist() == [1, 16 + 2, 32 + 3, 48 + 255]
    assert np.flatnonzero(edge[304:320]).tolist() == [0]


def test_binary_patterns_count_the_same_neighbours_as_scikit_images():
    grey = np.random.default_rng(0).integers(0, 256, (20, 20), np.uint8)
    ours = np.bitwise_count(local_binary_patterns(grey) & 0b10101010)
    theirs = np.bitwise_count(local_binary_pattern(grey, 4, 1).astype(np.uint8))
    assert np.array_equal(ours[1:-1, 1:-1], theirs[1:-1, 1:-1])
