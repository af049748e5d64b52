"""From Python, on a DataFrame that is already loaded. Usage: in_memory.py PATH ROUNDS. It prints five times, in ms."""

import statistics
import sys
import timeit

import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

from pca_cli import PCA as OurPCA
from pca_cli import fit

frame, rounds = pd.read_csv(sys.argv[1]), int(sys.argv[2])
ours, theirs = fit(frame), PCA(10).fit(frame)
np.testing.assert_allclose(ours.explained_variance[:5], theirs.explained_variance_[:5], rtol=1e-3)
for work in (
    lambda: fit(frame),
    lambda: OurPCA(10).fit(frame),
    lambda: PCA(10).fit(frame),
    lambda: ours.scores(frame),
    lambda: theirs.transform(frame),
):
    print(f"{1000 * statistics.median(timeit.repeat(work, number=1, repeat=max(rounds, 5))):,.1f}")
