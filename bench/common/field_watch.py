from pathlib import Path

from common.jdk import Jdk
from common.paths import BENCH
from common.process import output_of


def build_field_watch(jdk: Jdk, folder: Path, class_name: str, field: str) -> str:
    """The JVM's option for an agent that watches a field as a debugger does, and prints `events COUNT` at exit."""
    agent = folder / "field_watch.so"
    flags = [f"-I{jdk.home}/include", f"-I{jdk.home}/include/linux", f'-DCLASS="L{class_name};"', f'-DFIELD="{field}"']
    output_of(["cc", "-O2", "-shared", "-fPIC", *flags, "-o", str(agent), str(BENCH / "common/field_watch.c")])
    return f"-agentpath:{agent}"
