"""Estimators in model files.

The model and `columns` are for every reader. The rest of an estimator goes in the
entry `python`, and its arrays under `python/`.
"""

import os
import secrets
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

import unmix

from ._base import Estimator, from_json, to_json
from ._native import Model
from ._warnings import warn

# The first two grow with the training data. A path or a device is of one machine, and a
# file must not choose where a later fit writes.
LEFT_OUT = {"weights_", "labels_", "checkpoint", "device"}
# The private state that `_attributes` depends on.
PRIVATE = {"_dtype", "_whiten", "_factors"}


def _is_result(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_") or name in PRIVATE


def save(estimator: Estimator, path: str | os.PathLike[str]) -> None:
    model, state = estimator._current_model(), estimator.__getstate__()
    names, arrays = state.pop("feature_names_in_", None), dict[str, Any]()
    metadata = {"python": to_json(_describe(estimator, state, "python/", arrays))}
    if names is not None:
        metadata["columns"] = to_json(list(names))
    _write_whole(Path(path), model.to_bytes(metadata, arrays))


def _describe(
    estimator: Estimator, state: dict[str, Any], prefix: str, arrays: dict[str, Any]
) -> dict[str, Any]:
    """Its class and plain data. Its arrays are added to `arrays`, under `prefix`."""
    # The seed stands for whatever generator it was drawn from.
    state = state | {"random_state": state.get("seed_")}
    parameters, plain = {field.name for field in fields(estimator)}, {}
    for name, value in state.items():
        if name in LEFT_OUT or not (name in parameters or _is_result(name)):
            continue
        if isinstance(value, Estimator):
            inner = value.get_params(deep=False)
            plain[name] = _describe(value, inner, f"{prefix}{name}/", arrays)
        elif getattr(value, "shape", ()):
            dense = value.toarray() if sparse.issparse(value) else value
            arrays[prefix + name] = np.asarray(dense, np.float64)
        else:
            try:
                plain[name] = from_json(to_json(value))
            except TypeError:
                message = (
                    f"{name}={value!r} cannot be saved, and will load as the default."
                )
                warn(message, UserWarning)
    ours = next(kind for kind in type(estimator).__mro__ if kind.__module__ == "unmix")
    return {"estimator": ours.__name__, "state": plain}


def _write_whole(path: Path, contents: bytes) -> None:
    """A failure leaves any earlier file as it was."""
    partial = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    try:
        with partial.open("xb") as file:
            file.write(contents)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: str | os.PathLike[str]) -> Any:
    """The fitted estimator in a model file, whether Python, Rust or the command wrote it.

    Unlike a pickle, a file cannot run code. A damaged one raises `ValueError`.
    """
    model, metadata, arrays = Model.read(Path(path).read_bytes())
    try:
        return _rebuild(model, metadata, arrays)
    except (
        AttributeError,
        LookupError,
        TypeError,
        ValueError,
        ArithmeticError,
    ) as error:
        raise ValueError(f"{path} does not describe an estimator: {error!r}") from error


def _rebuild(
    model: Model, metadata: dict[str, str], arrays: dict[str, Any]
) -> Estimator:
    components = model.attributes(1)["components_"]
    settings = from_json(metadata["settings"])
    name, state = _plain_estimator(metadata["kind"], settings)
    state |= _from_command(metadata, settings.get("preprocessing", {}))
    state |= {"n_components": len(components), "_dtype": components.dtype.name}
    saved = from_json(
        metadata.get("python", to_json({"estimator": name, "state": state}))
    )
    estimator, results = _construct(saved, "python/", arrays)
    results["n_features_in_"] = components.shape[1]
    if "columns" in metadata:
        names = from_json(metadata["columns"])
        if [type(name) for name in names] != [str] * components.shape[1]:
            raise ValueError("`columns` must have a name for each column")
        results["feature_names_in_"] = np.array(names, object)
    estimator.__setstate__(results | {"_model": model})
    return estimator


def _construct(
    saved: Any, prefix: str, arrays: dict[str, Any]
) -> tuple[Estimator, dict[str, Any]]:
    """The reverse of `_describe`: the unfitted estimator, and its results."""
    kind = getattr(unmix, saved.estimator)
    if not issubclass(kind, Estimator):
        raise TypeError(f"{saved.estimator} is not an estimator")
    specific = {key.removeprefix(prefix): array for key, array in arrays.items()}
    state = saved.state | {
        name: array for name, array in specific.items() if "/" not in name
    }
    if state.get("estimator"):
        state["estimator"], _ = _construct(
            state["estimator"], f"{prefix}estimator/", arrays
        )
    parameters = {field.name for field in fields(kind)} & state.keys() - LEFT_OUT
    estimator = kind(**{name: state[name] for name in parameters})
    return estimator, {name: value for name, value in state.items() if _is_result(name)}


def _plain_estimator(kind: str, settings: Any) -> tuple[str, dict[str, Any]]:
    """The class and parameters for a model that was not saved from Python."""
    if kind == "nmf":
        solver = "cd" if settings.beta == 2 else "mu"
        return "NMF", {
            "solver": solver,
            "beta_loss": settings.beta,
            "clip_negative": settings.clip_negative,
        }
    if kind == "orthogonal":
        # The strength of a soft fit is no part of its model.
        same_name = {
            name: settings[name] for name in ("orthogonal", "l2", "clip_negative")
        }
        return "OrthogonalNMF", same_name | {"beta_loss": int(settings.beta)}
    if kind == "volume" and settings.criterion == "min-vol":
        return "MinVolNMF", {}
    if kind == "volume":
        return "MaxVolNMF", {"normalize": settings.criterion == "normalized-max-vol"}
    return {"ica": "ICA", "factor-analysis": "FactorAnalysis"}[kind], {}


def _from_command(metadata: dict[str, str], steps: dict[str, Any]) -> dict[str, Any]:
    """The parameters that follow from the options of the command, if it saved the file."""
    state = {}
    if "options" in metadata:
        state["random_state"] = state["seed_"] = from_json(metadata["options"]).seed
    if from_json(metadata.get("scores", "null")) == "bartlett":
        state["scores"] = "bartlett"
    if steps.get("unstored_missing"):
        state["missing"] = "unstored"
    if steps.get("missing_codes"):
        state["missing"] = "full-information"
    return state
