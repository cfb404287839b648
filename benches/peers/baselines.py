"""Runs one of the methods that orthogonal NMF is compared with, on the arrays in a directory.

Prints the seconds, and writes the result beside the input.
"""

import argparse
import io
from typing import Any

import numpy as np
from exchange import common_arguments, read_input, timed, write
from PIL import Image
from sklearn.cluster import KMeans
from sklearn.decomposition import LatentDirichletAllocation


def k_means(args: argparse.Namespace, x: Any) -> Any:
    """The cluster of each row."""
    return KMeans(args.rank, n_init=10, random_state=0).fit_predict(x)


def lda(args: argparse.Namespace, x: Any) -> Any:
    """The topics, one a row."""
    return LatentDirichletAllocation(args.rank, random_state=0).fit(x).components_


def jpeg(args: argparse.Namespace, x: Any) -> Any:
    """The image at the best quality that takes a byte for `rank` pixels or more."""
    for quality in range(95, 0, -1):
        file = io.BytesIO()
        Image.fromarray(x.astype(np.uint8)).save(file, "JPEG", quality=quality)
        if file.tell() * args.rank <= x.size:
            return np.asarray(Image.open(file))
    raise ValueError("no quality is low enough")


def main() -> None:
    methods = {"k-means": k_means, "lda": lda, "jpeg": jpeg}
    parser = common_arguments(__doc__)
    parser.add_argument("method", choices=methods)
    args = parser.parse_args()
    x = read_input(args)
    seconds, result = timed(lambda: methods[args.method](args, x))
    write(args, "result", result)
    print(seconds)


if __name__ == "__main__":
    main()
