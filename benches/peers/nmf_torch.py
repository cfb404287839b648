"""Times one fit of nmf-torch on a GPU, with its default stop rule, on the arrays in a directory.

Prints the seconds of the fit, and writes W, the transpose of H and the seconds of the upload.
"""

import time

import torch
from exchange import common_arguments, read_input, write
from nmf import run_nmf


def main() -> None:
    parser = common_arguments(__doc__)
    parser.add_argument("--beta", type=float, default=2.0)
    parser.add_argument(
        "--solver", choices=["halsvar", "hals", "mu"], default="halsvar"
    )
    args = parser.parse_args()
    args.float = "f32"
    x = read_input(args)
    options = {"algo": args.solver, "beta_loss": args.beta, "use_gpu": True}

    # A first fit pays for loading the libraries.
    run_nmf(x[:200, :200].copy(), args.rank, batch_max_iter=10, **options)

    began = time.perf_counter()
    on_gpu = torch.from_numpy(x).cuda()
    torch.cuda.synchronize()
    uploaded = time.perf_counter()
    w, h, _ = run_nmf(on_gpu, args.rank, **options)
    ended = time.perf_counter()

    write(args, "w", w)
    write(args, "ht", h.T)
    write(args, "upload", [uploaded - began])
    print(ended - uploaded)


if __name__ == "__main__":
    main()
