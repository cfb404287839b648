"""Times one job of unmix's own Python package on the arrays in a directory.

Prints the seconds, and writes the result beside the input as the peers do.
"""

import json
import warnings

import unmix
from exchange import common_arguments, read_input, timed, timed_transform, write


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("estimator")
    parser.add_argument("parameters", type=json.loads)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    x = read_input(args)
    model = getattr(unmix, args.estimator)(args.rank, random_state=0, **args.parameters)
    if args.transform is not None:
        seconds, _ = timed_transform(model, x, args.transform)
    elif args.estimator.endswith("NMF"):
        seconds, w = timed(lambda: model.fit_transform(x))
        write(args, "w", w)
        write(args, "ht", model.components_.T)
    else:
        seconds, _ = timed(lambda: model.fit(x))
        write(args, "unmixing", model.components_)
        write(args, "loadings", model.components_.T)
        write(args, "uniquenesses", getattr(model, "noise_variance_", []))
        write(args, "iterations", model.n_iter_)
    print(seconds)


if __name__ == "__main__":
    main()
