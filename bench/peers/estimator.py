"""What mnistridge train does with two arrays, in scikit-learn: estimator.py X.npy Y.npy."""

import sys

import numpy as np
from sklearn.linear_model import RidgeClassifier

if __name__ == "__main__":
    x, y = np.load(sys.argv[1]), np.load(sys.argv[2])
    print(RidgeClassifier(1e-4).fit(x, y).score(x, y))
