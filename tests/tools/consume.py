#!/usr/bin/env python3
"""Print, as JSON, what the importable `cloudinit` package makes of user-data.

    PYTHONPATH=<folder holding cloudinit/> python3 consume.py USER_DATA
    PYTHONPATH=<folder holding cloudinit/> python3 consume.py --batch

With --batch, each line of stdin is one user-data in base64, answered by one line of JSON.

Keys: version, parts (type, filename, body), scripts (in the order they would run), cloud_config
(merged, after jinja), files (write_files as decoded), schema_errors, warnings, error.
Exit status, without --batch: 0 clean, 1 cloud-init warned or failed, 2 bad usage.

Nothing in the input is executed or fetched. Includes and part-handlers are refused, boothooks are
only listed, write_files runs with its writes recorded instead of made, and jinja is sandboxed even
where cloud-init itself does not do so. Writes stay in one temporary folder.
"""

from __future__ import annotations

import argparse
import base64
import contextlib
import copy
import functools
import importlib
import inspect
import json
import logging
import math
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2.sandbox
import yaml
from cloudinit import handlers, helpers, templater, user_data, util, version
from cloudinit.config import cc_write_files, schema
from cloudinit.handlers import cloud_config, jinja_template, shell_script

Report = dict[str, Any]

INSTANCE_ID = "i-0123456789abcdef0"
INSTANCE_DATA = {
    "v1": {
        "instance_id": INSTANCE_ID,
        "local_hostname": "node-1",
        "cloud_name": "aws",
        "platform": "ec2",
        "region": "eu-west-1",
        "availability_zone": "eu-west-1a",
        "distro": "ubuntu",
        "distro_version": "24.04",
        "distro_release": "noble",
        "machine": "x86_64",
        "public_ssh_keys": [],
    },
    "ds": {
        "meta_data": {
            "instance-id": INSTANCE_ID,
            "hostname": "node-1.example.internal",
            "local-hostname": "node-1.example.internal",
            "local-ipv4": "192.0.2.10",
            "name": "node-1",
            "uuid": INSTANCE_ID,
            "provisioningIP": "192.0.2.11",
            "provisioningCIDR": "24",
            "placement": {"availability-zone": "eu-west-1a"},
        }
    },
}
REFUSED = ("text/x-include-url", "text/x-include-once-url", "text/part-handler")
FREQUENCY = "once-per-instance"


class RefusedError(Exception):
    """The input would make cloud-init fetch or run something."""


class Processor(user_data.UserDataProcessor):
    def _do_include(self, *_args: object) -> None:
        raise RefusedError("#include is not followed")


class Instance:
    """The little that Paths needs from a datasource."""

    def get_instance_id(self) -> str:
        return INSTANCE_ID


class Warnings(logging.Handler):
    def __init__(self, sink: list[str]) -> None:
        super().__init__(logging.WARNING)
        self.sink = sink

    def emit(self, record: logging.LogRecord) -> None:
        self.sink.append(record.getMessage())


class ListedBoothook(handlers.Handler):
    """Takes the place of the real handler, which runs the part at once."""

    prefixes = ("#cloud-boothook",)

    def __init__(self, sink: list[Report]) -> None:
        super().__init__("always")
        self.sink = sink

    def handle_part(self, _data: object, ctype: str, filename: str, payload: str, _frequency: str) -> None:
        if ctype not in handlers.CONTENT_SIGNALS:
            self.sink.append({"kind": "boothook", "filename": filename, "body": payload})


class RecordingUtil:
    """Takes the place of `util` inside write_files: it records writes, and passes on only decoding."""

    def __init__(self, sink: list[Report], *, defer: bool) -> None:
        self.sink, self.defer = sink, defer

    def __getattr__(self, name: str) -> Any:
        if not name.startswith(("decomp_", "extract_", "get_cfg_")):
            raise RefusedError(f"write_files would call {name}")
        return getattr(util, name)

    def write_file(self, path: str, content: str | bytes, mode: int, omode: str, **_owner: object) -> None:
        data = base64.b64encode(util.encode_text(content)).decode()
        self.sink.append({"path": path, "base64": data, "mode": mode, "append": "a" in omode, "defer": self.defer})

    def chownbyname(self, _path: str, user: str | None, group: str | None) -> None:
        self.sink[-1]["owner"] = f"{user or ''}:{group or ''}"


def plain(value: object) -> object:
    """Make a value fit JSON, tagging what JSON has no type for."""
    if isinstance(value, dict):
        return {k if isinstance(k, str) else f"!{type(k).__name__} {k}": plain(v) for k, v in value.items()}
    if isinstance(value, (list, tuple)):
        return [plain(v) for v in value]
    if isinstance(value, bytes):
        return {"!binary": base64.b64encode(value).decode()}
    if isinstance(value, str):  # a lone surrogate is not valid JSON text
        return value.encode("utf-8", "backslashreplace").decode()
    if value is None or isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return {f"!{type(value).__name__}": str(value)}


@contextlib.contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)


def split(blob: bytes, paths: Any, out: Report) -> Any:
    message = Processor(paths).process(blob)
    # A real boot saves the message as text before any handler sees it.
    util.write_file(f"{paths.run_dir}/user-data.txt.i", str(message))

    def note(_data: object, filename: str, payload: object, headers: dict[str, str]) -> None:
        out["parts"].append({"type": headers["Content-Type"], "filename": filename, "body": payload})

    handlers.walk(message, note, None)
    for part in out["parts"]:
        if part["type"] in REFUSED:
            raise RefusedError(f"{part['type']} is not processed")
    return message


def handle(message: Any, paths: Any, out: Report) -> None:
    active = [
        cloud_config.CloudConfigPartHandler(paths),
        shell_script.ShellScriptPartHandler(paths),
        ListedBoothook(out["scripts"]),
    ]
    active.append(jinja_template.JinjaTemplatePartHandler(paths, sub_handlers=list(active)))
    with contextlib.suppress(ImportError):  # 22.1 and later
        by_frequency = importlib.import_module("cloudinit.handlers.shell_script_by_frequency")
        active += [by_frequency.ShellScriptByFreqPartHandler(each, paths) for each in by_frequency.path_map]
    registry = helpers.ContentHandlers()
    for handler in active:
        registry.register(handler, overwrite=False)
        handlers.call_begin(handler, None, FREQUENCY)
    state: Report = {"handlers": registry, "data": None, "frequency": FREQUENCY, "excluded": []}
    handlers.walk(message, handlers.walker_callback, state)
    for handler in active:
        handlers.call_end(handler, None, FREQUENCY)


def list_scripts(config: Report, paths: Any, out: Report) -> None:
    user_folder = Path(paths.get_ipath_cur("scripts"))
    if "runcmd" in config:
        try:
            util.write_file(str(user_folder / "runcmd"), util.shellify(config["runcmd"]))
        except TypeError as error:
            out["warnings"].append(f"runcmd is not written: {error}")
    folders = {kind: Path(paths.get_cpath("scripts"), kind) for kind in ("per-once", "per-boot", "per-instance")}
    for kind, folder in {**folders, "user": user_folder}.items():
        for script in sorted(folder.iterdir()) if folder.is_dir() else []:
            body = script.read_bytes().decode("utf-8", "replace")
            out["scripts"].append({"kind": kind, "filename": script.name, "body": body})


def list_files(entries: list[Report], out: Report) -> None:
    """Run write_files in its two stages. A release without `defer` has only the first."""
    can_defer = hasattr(cc_write_files, "DEFAULT_DEFER")
    owner = ["root:root"] if "owner" in inspect.signature(cc_write_files.write_files).parameters else []
    for defer in (False, True):
        try:
            stage = [each for each in entries if (can_defer and util.get_cfg_option_bool(each, "defer")) == defer]
            # Without its `source`, an entry gives the inline content that cloud-init falls back on.
            stage = [{key: value for key, value in each.items() if key != "source"} for each in stage]
            with replaced(cc_write_files, "util", RecordingUtil(out["files"], defer=defer)):
                cc_write_files.write_files("write_files", stage, *owner)
        except Exception as error:  # on a real boot, the later files of this stage are skipped too
            out["warnings"].append(f"write_files failed: {type(error).__name__}: {error}")


@functools.cache
def whole_schema() -> Any:
    return schema.get_schema()


def schema_errors(config: Report) -> list[str]:
    """The verdict of this release's own schema, with deprecations counted as errors."""
    options = {"strict": True}
    if "log_deprecations" in inspect.signature(schema.validate_cloudconfig_schema).parameters:
        options["log_deprecations"] = False
    try:
        schema.validate_cloudconfig_schema(copy.deepcopy(config), whole_schema(), **options)
    except schema.SchemaValidationError as error:
        return [str(error)]
    return []


def consume(blob: bytes, folder: Path, out: Report) -> None:
    paths = helpers.Paths({"cloud_dir": str(folder / "lib"), "run_dir": str(folder)}, Instance())
    for name in ("instance-data.json", "instance-data-sensitive.json"):
        (folder / name).write_text(json.dumps(INSTANCE_DATA))
    handle(split(blob, paths, out), paths, out)
    config = out["cloud_config"] = yaml.safe_load(Path(paths.get_ipath("cloud_config")).read_bytes())
    list_scripts(config or {}, paths, out)
    if config:
        list_files(config.get("write_files") or [], out)
        out["schema_errors"] = schema_errors(config)


def report(blob: bytes) -> Report:
    out: Report = {"version": version.__VERSION__, "cloud_config": None, "error": None}
    out.update({key: [] for key in ("parts", "scripts", "files", "schema_errors", "warnings")})
    log = Warnings(out["warnings"])
    logging.getLogger().addHandler(log)
    try:
        with tempfile.TemporaryDirectory(prefix="consume-") as folder:
            consume(blob, Path(folder), out)
    except RefusedError as error:
        out["error"] = f"refused: {error}"
    except Exception as error:  # a real boot loses all user-data here
        out["error"] = f"{type(error).__name__}: {error}"
    finally:
        logging.getLogger().removeHandler(log)
    return out


def sandboxed_template(text: str, **options: Any) -> Any:
    return jinja2.sandbox.SandboxedEnvironment(**options).from_string(text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("user_data", nargs="?", type=argparse.FileType("rb"))
    source.add_argument("--batch", action="store_true")
    args = parser.parse_args()
    if hasattr(templater, "JTemplate"):  # a release without the sandbox
        templater.JTemplate = sandboxed_template
    if args.batch:
        for line in sys.stdin:
            print(json.dumps(plain(report(base64.b64decode(line)))), flush=True)
        return 0
    out = report(args.user_data.read())
    print(json.dumps(plain(out), indent=2))
    return int(bool(out["error"] or out["warnings"] or out["schema_errors"]))


if __name__ == "__main__":
    sys.exit(main())
