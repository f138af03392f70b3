"""`enose doctor` on the model, and its fit to the channels."""

from pathlib import Path
from typing import Any

from enose.core.errors import UserError
from enose.daemon.config import Config
from enose.workbench.doctor.findings import Finding, Findings

FIRST_MODEL = "enose events, then enose teach; or enose record, then enose train --activate"
HIDDEN_FROM_SERVICE = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")


def check_model(config: Config, status: dict[str, Any] | None, sandboxed: bool) -> Findings:
    if not config.model:
        yield Finding("warn", "model", "none is named", "set `model:` in the configuration")
        return
    path = Path(config.model)
    if sandboxed and any(map(path.resolve().is_relative_to, HIDDEN_FROM_SERVICE)):
        text = f"the service's sandbox hides {path.resolve()}"
        yield Finding("fail", "model", text, "keep the model in /var/lib/enose")
        return
    try:
        path.stat()
    except FileNotFoundError:
        yield Finding("warn", "model", f"none yet at {path}", FIRST_MODEL)
        return
    except OSError as error:
        text = f"cannot read {path}: {error.strerror}"
        yield Finding("fail", "model", text, "join the group that owns its folder")
        return
    from enose.models import Model  # numba takes seconds to import

    channels = [channel for device in config.devices for channel in device.channels]
    try:
        model = Model.load(path)
        model.columns(channels, "the configuration")
    except UserError as error:
        cause, _, fix = str(error).partition("\n")
        yield Finding("fail", "model", cause, fix or "mend the file, then: enose reload")
        return
    fit = f"its {len(model.used)} channels in use are all configured"
    yield Finding("ok", "model", f"{model.digest} knows {', '.join(model.classes)}; {fit}")
    if status is None:
        return
    if (status["model"] or {}).get("hash") != model.digest:
        lines = tuple((status["model_error"] or "").splitlines())
        text = f"the daemon is not running {path}"
        yield Finding("fail" if lines else "warn", "model", text, "enose reload", lines)
    used = {name.casefold() for name in model.used}
    if lacking := [
        name for name in channels if name in status["faults"] and name.casefold() in used
    ]:
        text = f"it has to do without {len(lacking)} of them, and is less accurate"
        yield Finding("warn", "model", text, "mend the channels above")
