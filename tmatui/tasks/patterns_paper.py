"""The rows of the staining-pattern paper's Table 1: which features go to which classifier."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tmatui.arrays import Array
from tmatui.learning.selection import select_greedily

EXPLAINED_VARIANCE = 0.98


def selected_svm(known: Sequence[Array], labels: Array, unknown: Sequence[Array]) -> Array:
    """Selects within each feature set, joins the selections, and classifies with a linear C-SVC at C = 1."""
    columns = [select_greedily(features, labels) for features in known]
    train, test = (
        np.hstack([features[:, chosen] for features, chosen in zip(sets, columns, strict=True)])
        for sets in (known, unknown)
    )
    return np.asarray(make_pipeline(StandardScaler(), SVC(kernel="linear", C=1)).fit(train, labels).predict(test))


def pca_lda(known: Sequence[Array], labels: Array, unknown: Sequence[Array]) -> Array:
    """Linear discriminant analysis on the fewest principal components that hold 98% of the variance."""
    model = make_pipeline(StandardScaler(), PCA(EXPLAINED_VARIANCE), LinearDiscriminantAnalysis())
    return np.asarray(model.fit(np.hstack(known), labels).predict(np.hstack(unknown)))


@dataclass(frozen=True, slots=True)
class PaperMethod:
    feature_sets: tuple[str, ...]
    """Names in `FEATURE_SETS`."""
    classify: Callable[[Sequence[Array], Array, Sequence[Array]], Array]
    """From the training patches' features, an array for each set, and their labels, to the test patches' labels."""


PAPER_METHODS = {
    "GLCM": PaperMethod(("GLCM",), selected_svm),
    "DT-CWT": PaperMethod(("DT-CWT",), selected_svm),
    "UAADT-CWT": PaperMethod(("UAADT-CWT",), selected_svm),
    "GLCM + DT-CWT": PaperMethod(("GLCM", "DT-CWT"), selected_svm),
    "GLCM + UAADT-CWT": PaperMethod(("GLCM", "UAADT-CWT"), selected_svm),
    "PCA-LDA-CHARM": PaperMethod(("CHARM",), pca_lda),
}
