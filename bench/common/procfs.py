"""Figures of running processes, and of the machine, from /proc."""

import contextlib
import os
import platform
from pathlib import Path


def _stat(pid: int) -> list[str]:
    """The fields after the command's name, which may hold spaces."""
    return Path(f"/proc/{pid}/stat").read_text(errors="replace").rpartition(")")[2].split()


def _field(path: str, name: str) -> str:
    """Empty if the file has no such line, or has gone with its process."""
    with contextlib.suppress(OSError):
        for line in Path(path).read_text(errors="replace").splitlines():
            key, _, value = line.partition(":")
            if key.strip() == name:
                return value.strip()
    return ""


def _bytes(kilobytes: str) -> int:
    return int(kilobytes.removesuffix("kB") or 0) * 1024


def cpu_s(pid: int) -> float:
    """So far, with the children that it has waited for."""
    return sum(int(ticks) for ticks in _stat(pid)[11:15]) / os.sysconf("SC_CLK_TCK")


def pss_bytes(pid: int) -> int:
    return _bytes(_field(f"/proc/{pid}/smaps_rollup", "Pss"))


def catches(pid: int, signal_number: int) -> bool:
    return int(_field(f"/proc/{pid}/status", "SigCgt") or "0", 16) >> (signal_number - 1) & 1 == 1


def family(root: int) -> set[int]:
    """`root` and its descendants."""
    parents = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, IndexError):
            parents[int(name)] = int(_stat(int(name))[1])
    members = {root}
    while children := {pid for pid, parent in parents.items() if parent in members} - members:
        members |= children
    return members


def describe_machine() -> str:
    memory_gib = _bytes(_field("/proc/meminfo", "MemTotal")) / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{_field('/proc/cpuinfo', 'model name')}, {cores} cores, {memory_gib:.0f} GiB, Linux {platform.release()}"
