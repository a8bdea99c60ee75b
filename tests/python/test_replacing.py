"""Saving over a file gives no one new access to it, and leaves nothing else behind."""

import os
import signal
import struct
import subprocess
import sys

import pytest
from planted import noisy

import weyl
from weyl import _files

NOBODY, ANYONE = 65534, 2**32 - 1
# acl(5), as Linux stores it: the owner and one named user may write, and the group may do nothing.
ENTRIES = [(1, 6, ANYONE), (2, 6, NOBODY), (4, 0, ANYONE), (16, 6, ANYONE), (32, 0, ANYONE)]
ACL = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *entry) for entry in ENTRIES)
RESULT = weyl.denoise(noisy())


@pytest.fixture(params=["nameless", "named"])
def old(request, tmp_path, monkeypatch):
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE")
    path = tmp_path / "model.npz"
    path.write_text("earlier work")
    path.chmod(0o640)
    return path


def set_acl(path, name):
    try:
        os.setxattr(path, name, ACL)
    except OSError:
        pytest.skip("this file system has no ACLs")


def test_an_acl_is_kept(old):
    set_acl(old, _files.ACL)
    RESULT.save(old)
    assert os.getxattr(old, _files.ACL) == ACL
    assert weyl.load(old).rank == 3


def test_the_folders_acl_is_not_added(old):
    set_acl(old.parent, "system.posix_acl_default")
    RESULT.report(old)
    assert _files.ACL not in os.listxattr(old)
    assert old.stat().st_mode & 0o777 == 0o640


@pytest.mark.skipif(os.getuid() != 0, reason="only root can give a file away")
def test_the_owner_and_group_are_kept_or_the_group_loses_its_rights(old, monkeypatch):
    os.chown(old, NOBODY, NOBODY)
    RESULT.save(old)
    new = old.stat()
    assert (new.st_uid, new.st_gid, new.st_mode & 0o777) == (NOBODY, NOBODY, 0o640)

    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "fchown", refuse)
    RESULT.save(old)
    assert old.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("setting", "number"),
    [
        ("", signal.SIGTERM),
        ("del os.O_TMPFILE", signal.SIGTERM),
        ("del os.O_TMPFILE", signal.SIGHUP),
    ],
)
def test_a_signal_leaves_only_the_old_file(setting, number, tmp_path):
    (tmp_path / "model.npz").write_text("earlier work")
    code = f"""import os, signal, numpy, weyl
{setting}
signal.signal({number}, signal.SIG_DFL)
numpy.savez = lambda file, **_: (file.write(b"half"), signal.raise_signal({number}))
weyl.whiten(numpy.eye(5)).save("model.npz")"""
    assert subprocess.run([sys.executable, "-c", code], cwd=tmp_path).returncode == -number
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"model.npz": "earlier work"}
