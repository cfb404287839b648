"""Times scikit-learn's factor analysis on the arrays in a directory.

Prints the seconds, and writes the loadings and the noise variances beside the input.
"""

import warnings

from exchange import common_arguments, read_input, timed, timed_transform, write
from sklearn.decomposition import FactorAnalysis


def main() -> None:
    args = common_arguments(__doc__).parse_args()
    warnings.simplefilter("ignore")
    x, model = read_input(args), FactorAnalysis(args.rank)
    if args.transform is not None:
        print(timed_transform(model, x, args.transform)[0])
        return
    seconds, _ = timed(lambda: model.fit(x))
    write(args, "loadings", model.components_.T)
    write(args, "uniquenesses", model.noise_variance_)
    print(seconds)


if __name__ == "__main__":
    main()
