"""What `unmix nmf --tf-idf` does, from files to files, but for the report.

Takes the counts, the vocabulary, k, the float type and a directory for the results, and
prints the relative error.
"""

import pickle
import sys
from pathlib import Path

import pandas as pd
from scipy import sparse
from sklearn.decomposition import NMF
from sklearn.feature_extraction.text import TfidfTransformer

counts, vocabulary, rank, float_type, directory = sys.argv[1:]
weighting, model = TfidfTransformer(), NMF(int(rank), random_state=0)
x = sparse.load_npz(counts).astype(float_type.replace("f", "float"))
x = weighting.fit_transform(x)
weights, words = model.fit_transform(x), Path(vocabulary).read_text().splitlines()
pd.DataFrame(weights).to_csv(Path(directory, "weights.csv"))
pd.DataFrame(model.components_, columns=words).to_csv(Path(directory, "components.csv"))
Path(directory, "model.pickle").write_bytes(pickle.dumps((weighting, model)))
print(model.reconstruction_err_ / sparse.linalg.norm(x))
