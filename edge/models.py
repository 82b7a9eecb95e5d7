"""Opens the trained files, and refuses by name one that is damaged or belongs to another set."""

import hashlib
import os
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from edge.errors import SettingsError
from edge.paths import typed_path

BUILT_IN = Path(__file__).with_name("trained")
CHECKSUM_SUFFIX = ".sha256"


def _path(name: str, folder: str | Path) -> Path:
    return typed_path(folder or BUILT_IN) / name


def read_model(name: str, folder: str | Path = "") -> bytes:
    """The bytes of a trained file in `folder` (empty for the built-in ones), checked against its checksum file."""
    path = _path(name, folder)
    try:
        content = path.read_bytes()
        recorded = path.with_name(name + CHECKSUM_SUFFIX).read_bytes()
    except OSError as error:
        raise SettingsError(f"cannot read the model file {error.filename}: {error.strerror}") from error
    if hashlib.sha256(content).hexdigest().encode() not in recorded:
        raise SettingsError(f"the model file {path} is damaged: it does not match {name}{CHECKSUM_SUFFIX}")
    return content


def write_model(name: str, folder: Path, content: bytes) -> None:
    """Store a trained file with its checksum, in the form that `sha256sum --check` reads."""
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    (folder / (name + CHECKSUM_SUFFIX)).write_text(f"{hashlib.sha256(content).hexdigest()}  {name}\n")


def open_network(name: str, folder: str | Path, takes: tuple[int, ...], gives: tuple[int, ...]) -> Any:
    """A one-thread onnxruntime session whose one input and output have these shapes after the batch axis."""
    # Without this, set before the import, onnxruntime writes a device id and tries to send telemetry.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    read_model(name, folder)  # for its check; a session that is given the bytes keeps a copy of them
    path = _path(name, folder)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_cpu_mem_arena = False
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(str(path), options, providers=["CPUExecutionProvider"])
    except Exception as error:  # onnxruntime's errors have no common base
        raise SettingsError(f"the model file {path} is not a network that onnxruntime can run") from error
    shapes = [tuple(port.shape[1:]) for port in (*session.get_inputs(), *session.get_outputs())]
    if shapes != [takes, gives]:
        raise SettingsError(f"the model file {path} does not fit: it has the shapes {shapes}, not {[takes, gives]}")
    return session


def bind_arrays(session: Any, takes: NDArray[Any], gives: NDArray[Any]) -> Any:
    """For `run_with_iobinding`, which skips most of onnxruntime's Python. The caller must keep both arrays alive."""
    binding = session.io_binding()
    for bind, (port,), array in (
        (binding.bind_input, session.get_inputs(), takes),
        (binding.bind_output, session.get_outputs(), gives),
    ):
        bind(port.name, "cpu", 0, array.dtype.type, array.shape, array.ctypes.data)
    return binding
