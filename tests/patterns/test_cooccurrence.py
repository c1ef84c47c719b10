import numpy as np
import pytest
from scipy.ndimage import gaussian_filter
from skimage.feature import graycomatrix, graycoprops

from tmatui.patterns.cooccurrence import ANGLES, LEVELS, STATISTICS, matrices, quantise, statistics, texture

IN_SCIKIT_IMAGE = {
    "uniformity": "ASM",
    "entropy": "entropy",
    "dissimilarity": "dissimilarity",
    "contrast": "contrast",
    "correlation": "correlation",
    "homogeneity": "homogeneity",
    "sum of squares": "variance",
}


@pytest.fixture(scope="module")
def greys():
    smooth = gaussian_filter(np.random.default_rng(0).normal(size=(20, 64, 64)), (0, 5, 8))
    smooth[0] = 0
    return quantise(0.4 + 4 * smooth)


def by_the_book(p):
    """Each statistic as its paper writes it, with no short cut."""
    i, j = np.indices(p.shape)
    px, py = p.sum(axis=1), p.sum(axis=0)
    mx, my = (i * p).sum(), (j * p).sum()
    k = np.arange(2 * LEVELS - 1)
    plus, minus = (np.array([p[index == value].sum() for value in k]) for index in (i + j, abs(i - j)))
    independent = np.outer(px, py)

    def entropy(weights, of):
        return -(weights[of > 0] * np.log(of[of > 0])).sum()

    return {
        "autocorrelation": (i * j * p).sum(),
        "cluster shade": ((i + j - mx - my) ** 3 * p).sum(),
        "cluster prominence": ((i + j - mx - my) ** 4 * p).sum(),
        "maximum probability": p.max(),
        "sum average": k @ plus,
        "sum variance": (k - k @ plus) ** 2 @ plus,
        "sum entropy": entropy(plus, plus),
        "difference variance": (k - k @ minus) ** 2 @ minus,
        "difference entropy": entropy(minus, minus),
        "information measure of correlation 1": (entropy(p, p) - entropy(p, independent))
        / max(entropy(px, px), entropy(py, py)),
        "information measure of correlation 2": np.sqrt(
            1 - np.exp(-2 * (entropy(independent, independent) - entropy(p, p)))
        ),
        "inverse difference normalised": (p / (1 + abs(i - j) / LEVELS)).sum(),
        "inverse difference moment normalised": (p / (1 + (i - j) ** 2 / LEVELS**2)).sum(),
    }


@pytest.mark.parametrize("distance_px", [2, 16])
def test_matrices_and_statistics_equal_scikit_images(greys, distance_px):
    for patch, ours, row in zip(greys, matrices(greys, distance_px), texture(greys, distance_px), strict=True):
        theirs = graycomatrix(patch, [distance_px], ANGLES, LEVELS, symmetric=True, normed=True)
        np.testing.assert_allclose(ours, theirs[:, :, 0].transpose(2, 0, 1))
        for name, prop in IN_SCIKIT_IMAGE.items():
            assert row[STATISTICS.index(name)] == pytest.approx(graycoprops(theirs, prop).mean(), abs=1e-9), name


def test_the_other_statistics_equal_their_definitions(greys):
    matrix = matrices(greys, 16)[3, 1]
    ours = dict(zip(STATISTICS, statistics(matrix), strict=True))
    others = {name: value for name, value in ours.items() if name not in IN_SCIKIT_IMAGE}
    assert others == pytest.approx(by_the_book(matrix))


def test_a_patchs_statistics_do_not_depend_on_its_batch(greys):
    many = texture(np.tile(greys, (15, 1, 1, 1)), 16)
    assert many.shape == (15, 20, 20)
    np.testing.assert_allclose(many[-1, -1], texture(greys[-1], 16))


def test_values_out_of_range_take_the_nearer_end():
    assert quantise(np.array([-1, 0, 0.5, 1, 300])).tolist() == [0, 0, 8, 15, 15]
