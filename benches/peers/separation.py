"""Times one ICA of scikit-learn, python-picard or MNE on the arrays in a directory.

Prints the seconds, and writes the unmixing matrix and the iterations beside the input.
"""

import argparse
import warnings
from typing import Any

import numpy as np
from exchange import common_arguments, read_input, timed, timed_transform, write
from mne.preprocessing import infomax
from picard import picard
from sklearn.decomposition import FastICA


def parse_arguments() -> argparse.Namespace:
    parser = common_arguments(__doc__)
    methods = ["parallel", "deflation", "picard-o", "sech", "extended", "mne"]
    parser.add_argument("--method", choices=methods, default="parallel")
    parser.add_argument("--contrast", default="logcosh")
    parser.add_argument("--tolerance", type=float, default=1e-8)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--start",
        action="store_true",
        help="take the input as white, and start from the rotation in the directory",
    )
    return parser.parse_args()


def fastica(x: Any, start: Any, args: argparse.Namespace) -> tuple[Any, int]:
    model = FastICA(args.rank, algorithm=args.method, fun=args.contrast, w_init=start)
    model.set_params(whiten_solver="eigh", tol=args.tolerance, max_iter=1000)
    model.set_params(whiten=start is None and "unit-variance", random_state=args.seed)
    model.fit(x)
    return model.components_, model.n_iter_


def python_picard(x: Any, start: Any, args: argparse.Namespace) -> tuple[Any, int]:
    whitening, rotation, _, iterations = picard(
        x.T,
        n_components=args.rank,
        ortho=args.method == "picard-o",
        extended=args.method != "sech",
        whiten=start is None,
        w_init=start,
        tol=args.tolerance,
        random_state=args.seed,
        return_n_iter=True,
    )
    return rotation if whitening is None else rotation @ whitening, iterations


def mne_infomax(x: Any, _: Any, args: argparse.Namespace) -> tuple[Any, int]:
    """MNE's own stop rule, after the quickest whitening: it takes only white data."""
    centred = x - x.mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred / len(x))
    whitening = (axes / np.sqrt(variances)).T[::-1][: args.rank]
    rotation, iterations = infomax(
        centred @ whitening.T, random_state=args.seed, return_n_iter=True, verbose=False
    )
    return rotation @ whitening, iterations


def main() -> None:
    args = parse_arguments()
    warnings.simplefilter("ignore")
    x = read_input(args)
    if args.transform is not None:
        print(timed_transform(FastICA(args.rank), x, args.transform)[0])
        return
    start = None
    if args.start:
        start = np.fromfile(args.directory / "start.f64").reshape(args.rank, args.rank)
    methods = {"parallel": fastica, "deflation": fastica, "mne": mne_infomax}
    method = methods.get(args.method, python_picard)
    seconds, (unmixing, iterations) = timed(lambda: method(x, start, args))
    write(args, "unmixing", unmixing)
    write(args, "iterations", iterations)
    print(seconds)


if __name__ == "__main__":
    main()
