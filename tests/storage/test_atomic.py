import errno
import os
import subprocess
import sys

import pytest

from pivotmt.core.errors import InputError, RunFailed
from pivotmt.storage.atomic import atomic_write, check_writable


def write(path, data=b"new"):
    with atomic_write(path) as out:
        out.write(data)


def child(code, path, **options):
    opening = "import os, sys, pathlib; from pivotmt.storage.atomic import atomic_write\n"
    opening += "with atomic_write(pathlib.Path(sys.argv[1])) as out: "
    return subprocess.run([sys.executable, "-c", opening + code, str(path)], **options)


@pytest.mark.parametrize(
    ("fault", "seen"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), RunFailed)],
)
def test_a_fault_leaves_the_old_file_and_nothing_else(tmp_path, fault, seen):
    path = tmp_path / "out.txt"
    write(path, b"old")
    with pytest.raises(seen), atomic_write(path) as out:
        out.write(b"half")
        raise fault
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")


def test_links_and_permissions_stay(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.touch(0o600)
    link.symlink_to(real)
    write(link)
    assert link.is_symlink()
    assert (real.read_bytes(), real.stat().st_mode & 0o777) == (b"new", 0o600)


def test_a_new_file_is_like_any_other(tmp_path):
    path, usual = tmp_path / "a" / "b" / ("x" * 255), tmp_path / "usual"
    write(path)
    usual.touch()
    assert path.stat().st_mode == usual.stat().st_mode


def test_a_second_writer_spares_the_first(tmp_path):
    with atomic_write(tmp_path / "out") as out:
        write(tmp_path / "out", b"second")
        out.write(b"first")
    assert (tmp_path / "out").read_bytes() == b"first"


def test_impossible_paths_are_refused_early(tmp_path):
    (tmp_path / "file").touch()
    for path in (tmp_path, tmp_path / "file" / "out", tmp_path / ("x" * 300)):
        with pytest.raises(InputError, match="Cannot write"):
            check_writable(path)


@pytest.mark.slow
def test_what_a_killed_writer_left_is_hidden_and_then_removed(tmp_path):
    path = tmp_path / "out.txt"
    child("out.write(b'half'); out.flush(); os.kill(os.getpid(), 9)", path)
    [leftover] = tmp_path.iterdir()
    assert leftover.name.startswith(".") and leftover.suffix == ".partial"
    write(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
@pytest.mark.skipif(not os.path.exists("/dev/stdout"), reason="needs /dev/stdout")
def test_standard_output_is_appended_to(tmp_path):
    log = tmp_path / "log"
    log.write_bytes(b"old ")
    with log.open("ab") as stdout:
        child("out.write(b'new')", "/dev/stdout", stdout=stdout, check=True)
    assert log.read_bytes() == b"old new"
