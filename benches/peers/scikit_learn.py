"""Times one job of scikit-learn's NMF on the arrays in a directory.

Prints the seconds, and writes W and the transpose of H beside the input.
"""

import argparse
import warnings

import numpy as np
from exchange import common_arguments, read_input, timed, timed_transform, write
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning


def parse_arguments() -> argparse.Namespace:
    parser = common_arguments(__doc__)
    parser.add_argument("--beta", type=float, default=2.0)
    parser.add_argument(
        "--steps",
        type=int,
        help="take this many multiplicative steps from the start in the directory",
    )
    parser.add_argument(
        "--penalty",
        type=float,
        nargs=3,
        metavar=("ALPHA_W", "ALPHA_H", "L1_RATIO"),
        help="penalise, and fit to a tight tolerance",
    )
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    warnings.simplefilter("ignore", ConvergenceWarning)
    x = read_input(args)

    model = NMF(args.rank, random_state=0)
    start = {}
    if args.beta != 2:
        model.set_params(solver="mu", beta_loss=args.beta)
    if args.steps is not None:
        model.set_params(solver="mu", init="custom", tol=0, max_iter=args.steps)
        w0, ht0 = (
            np.fromfile(args.directory / name).reshape(-1, args.rank).astype(x.dtype)
            for name in ("w0.f64", "ht0.f64")
        )
        start = {"W": w0, "H": ht0.T}
    if args.penalty:
        alpha_w, alpha_h, l1_ratio = args.penalty
        model.set_params(alpha_W=alpha_w, alpha_H=alpha_h, l1_ratio=l1_ratio)
        model.set_params(tol=1e-10, max_iter=20_000)

    if args.transform is None:
        # The fit overwrites the start that it is given.
        seconds, w = timed(
            lambda: model.fit_transform(x, **{k: v.copy() for k, v in start.items()})
        )
    else:
        seconds, w = timed_transform(model, x, args.transform)

    write(args, "w", w)
    write(args, "ht", model.components_.T)
    print(seconds)


if __name__ == "__main__":
    main()
