"""The commands whose answers `make` stores. `check` takes them from the stored answers, not from here."""

import shlex
from datetime import datetime, timedelta

from asking import REEL, Reader

# R is the recording. Later lines may read the files that earlier ones wrote.
OF_EVERY_RECORDING = """
info R
epochs R
verify R
verify R --heap
get R Depot
get R@first Depot.round
get R@{seconds}s Depot.round
get R@{clock} Depot.round
get R@mark:oom Depot.LOST.size
get R@before-gc:1 Depot.round
get R@after-gc:1 Depot.SETTINGS
get R@0 Depot.round
get R@mark:done Depot.SETTINGS --depth 3
get R@mark:done Depot.TEXTS
read R@mark:done {parcel} 256
history R Depot.round
history R Depot.SETTINGS.timeout
history R Depot.SLOTS[2047..2051]
history R@mark:done {parcel}
when R 'Depot.SETTINGS.timeout < 5'
when R 'Depot.round >= 7'
when R 'Depot.SLOTS[2050] == 3'
writes R
writes R --collector
refs R@mark:done {parcel}
why R@mark:done Depot.LOST[7]
objects R Depot.Parcel
threads R@mark:done
threads R
leaks R
diff R@first R@last --statics --limit 40
export R@mark:done --hprof heap.hprof
export R@mark:done --core heap.core
diff R@mark:done heap.core
report R -o page.html --path Depot.LOST.size
verify damaged.reel
"""

# For recordings that have kept the marks of the program's common part.
IN_DEPTH = """
get R@mark:done Depot.LOST --limit 3 --depth 2
get R@mark:done Depot.LOST --raw --limit 3
get R@mark:done Depot.BY_NAME --depth 2 --limit 4
get R@mark:done Depot.BY_NAME --raw --depth 3 --limit 16
get R@mark:done Depot.BY_NUMBER
get R@mark:done Depot.BY_ZONE
get R@mark:done Depot.NAMES --raw
get R@mark:done 'Depot.NAMES.map["ann"]'
get R@mark:done Depot.TEXTS[2] --raw --depth 2
get R@mark:done Depot.SLOTS.length
get R@mark:done 'Depot$Zone.NORTH'
get R@mark:done Depot.Zone.SOUTH
get R@mark:done java.lang.Integer.MAX_VALUE
get R@mark:done {parcel}.super.id
history R 'Depot.BY_NAME["bob"].label' --frames 1
history R 'Depot.BY_NAME["cy"]'
history R Depot.SLOTS[2049]
history R Depot.SETTINGS
history R Depot
when R 'Depot.BY_NAME["bob"].label == "ROBERT"' --frames 1
when R 'Depot.SETTINGS.zone != SOUTH'
when R 'Depot.SETTINGS.nothing == null'
when R 'Depot.SETTINGS.timeout <= -1'
when R 'Depot.LOST.size > 50'
writes R --top
writes R --top 3 --epoch 2..5
writes R --epoch mark:after-audit --frames 1
writes R --thread auditor
writes R --class Depot.Settings
writes R --address {settings}..{settings_end}
writes R --collector --top 5
refs R@mark:done Depot.SETTINGS --depth 2 --limit 5
why R@mark:done 'Depot.BY_NAME["ann"].load'
why R@mark:round3 Depot.SETTINGS
objects R@mark:done Depot.Item --subclasses --limit 2
objects R@mark:done Depot.Parcel --all
histogram R@mark:done --all --limit 5
histogram R@mark:done --retained
threads R@first
threads R@mark:after-audit
leaks R --from mark:round1 --to mark:round6 --samples 4 --limit 1
diff R@mark:before-audit R@mark:after-audit
diff R@mark:round1 R@mark:round2 --limit 30
diff R@mark:round3 R@mark:done --class Depot.Parcel --limit 0
diff R@mark:round5 R@mark:round6 --pages --limit 10
diff R@mark:done R@mark:done
export R@mark:done --hprof redacted.hprof.gz --redact
export R@mark:done --hprof heap.hprof --all --force
read heap.core {parcel} 64
read heap.core {parcel} 64 --sysroot .
diff heap.core R@mark:round6 --limit 10
report R --no-leaks -o page.html --force
"""

REFUSED = """
info missing.reel
info
epochs R --no-such-flag
get R@9999 Depot.round
get R@mark:never Depot.round
get R@noon Depot.round
get R Nowhere.FIELD
get R Depot.nothing
get R Depot.LOST[9999]
get R 'Depot.BY_NAME["nobody"]'
get R Depot.SETTINGS.nothing.field
get R 'Depot.LOST['
get heap.core Depot.round
read R 0x10 8
read R {parcel} 999999999
history R Nowhere.FIELD
when R Depot.round
writes R --epoch 9999
refs R Depot.round
why R Depot.round
objects R Nowhere
histogram R@9999
threads R@9999
leaks R --from 1 --to 2
diff R missing.core
verify missing.reel
export R
export R --hprof heap.hprof
export R --core other.core --redact
report R -o page.html
report R -o other.html --path Nowhere.FIELD
report damaged.reel -o other.html
"""


def questions(reader: Reader, in_depth: bool) -> list[list[str]]:
    info = reader.ask("info", REEL)
    epochs = reader.ask("epochs", REEL)
    settings = reader.ask("get", f"{REEL}@mark:{'after-audit' if in_depth else 'done'}", "Depot.SETTINGS")["address"]
    lines = (OF_EVERY_RECORDING + (IN_DEPTH + REFUSED if in_depth else "")).format(
        parcel=reader.ask("get", f"{REEL}@mark:done", 'Depot.BY_NAME["bob"]')["address"],
        settings=settings,
        settings_end=hex(int(settings, 16) + 64),
        seconds=f"{epochs[len(epochs) // 2]['time_s'] + 0.001:.3f}",
        clock=(datetime.fromisoformat(info["started"]) + timedelta(seconds=1)).strftime("%H:%M:%S"))
    # These read every reachable object of every state.
    lines += "".join(f"histogram R@{epoch['epoch']}\n" for epoch in epochs)
    return [[REEL + word[1:] if word.partition("@")[0] == "R" else word for word in shlex.split(line)]
            for line in lines.splitlines() if line]
