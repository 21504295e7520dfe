"""scikit-learn's twin of each model. As a script, estimator.py MODEL X.npy Y.npy does what mnistridge train does."""

import sys
from typing import Any

import numpy as np

LAMBDAS = np.logspace(-4, 4, 20)


def estimator(model: str) -> Any:
    """Imports only what the model needs, since a script's start-up is timed too."""
    if model == "nearest-means":
        from sklearn.neighbors import NearestCentroid

        return NearestCentroid()
    if model in ("lda", "qda"):
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis

        return LinearDiscriminantAnalysis("lsqr") if model == "lda" else QuadraticDiscriminantAnalysis(reg_param=0.1)
    from sklearn.linear_model import LogisticRegression, RidgeClassifier, RidgeClassifierCV

    if model == "softmax":
        return LogisticRegression(C=1, max_iter=1000)
    return RidgeClassifierCV(LAMBDAS) if model == "cv" else RidgeClassifier(1e-4)


if __name__ == "__main__":
    x, y = np.load(sys.argv[2]), np.load(sys.argv[3])
    print(estimator(sys.argv[1]).fit(x, y).score(x, y))
