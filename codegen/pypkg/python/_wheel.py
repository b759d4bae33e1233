"""The build backend that pip calls to install this package.

The package is already built, so its wheel is only a zip of its files. setuptools would have to be fetched first,
would leave folders of its own here, and would tag the wheel for the machine that runs pip, not for the library.
"""

import base64
import csv
import hashlib
import io
import tarfile
import zipfile
from pathlib import Path

# aotc fills these in.
NAME = "@NAME@"
TAG = "@TAG@"
FILES = "@FILES@".split()

FOLDER = Path(__file__).resolve().parent


def read_package() -> dict[str, bytes]:
    return {f"{NAME}/{file}": (FOLDER / file).read_bytes() for file in FILES}


def version_of(files: dict[str, bytes]) -> str:
    """Each build has its own version, or pip would take a new wheel for the one that it has installed."""
    digest = hashlib.sha256()
    for data in files.values():
        digest.update(data)
    return f"0+h{digest.hexdigest()[:12]}"


def metadata(version: str) -> bytes:
    return f"Metadata-Version: 2.2\nName: {NAME}\nVersion: {version}\nRequires-Python: >=3.10\nRequires-Dist: numpy>=1.22\n".encode()


def record(files: dict[str, bytes], own_path: str) -> bytes:
    text = io.StringIO()
    rows = csv.writer(text, lineterminator="\n")
    for path, data in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([path, f"sha256={digest}", len(data)])
    rows.writerow([own_path, "", ""])
    return text.getvalue().encode()


def write_wheel(directory: str, version: str, files: dict[str, bytes]) -> str:
    stem = f"{NAME.lower()}-{version}"
    info, name = f"{stem}.dist-info", f"{stem}-{TAG}.whl"
    files[f"{info}/METADATA"] = metadata(version)
    files[f"{info}/WHEEL"] = f"Wheel-Version: 1.0\nGenerator: aotc\nRoot-Is-Purelib: false\nTag: {TAG}\n".encode()
    files[f"{info}/RECORD"] = record(files, f"{info}/RECORD")
    with zipfile.ZipFile(Path(directory, name), "w") as wheel:
        for path, data in files.items():
            entry = zipfile.ZipInfo(path)  # has a fixed date, so the wheel is the same bytes each time
            entry.external_attr = 0o100644 << 16
            wheel.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return name


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    files = read_package()
    return write_wheel(wheel_directory, version_of(files), files)


def build_editable(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """For pip install -e, which follows later builds."""
    if FOLDER.name != NAME:
        raise RuntimeError(f"Python finds the package by its folder's name, so rename {FOLDER} to {NAME}, or leave out -e")
    return write_wheel(wheel_directory, "0", {f"{NAME}.pth": bytes(FOLDER.parent) + b"\n"})


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    """Tools such as build make this first, and the wheel from it."""
    version = version_of(read_package())
    stem = f"{NAME.lower()}-{version}"
    with tarfile.open(Path(sdist_directory, f"{stem}.tar.gz"), "w:gz") as archive:
        for file in [*FILES, "_wheel.py", "pyproject.toml"]:
            archive.add(FOLDER / file, f"{stem}/{file}")
        entry = tarfile.TarInfo(f"{stem}/PKG-INFO")
        entry.size = len(metadata(version))
        archive.addfile(entry, io.BytesIO(metadata(version)))
    return f"{stem}.tar.gz"
