"""Makes gdb show the solution's own line when a panic or a sanitizer stops it deep inside a library."""

import os

import gdb


def is_own(frame: "gdb.Frame") -> bool:
    table = frame.find_sal().symtab
    return table is not None and not os.path.isabs(table.filename) and os.path.isfile(table.filename)


def select_own_frame(event: "gdb.StopEvent") -> None:
    frame = gdb.newest_frame()
    if not isinstance(event, gdb.SignalEvent) or is_own(frame):
        return
    while frame is not None and not is_own(frame):
        frame = frame.older()
    if frame is not None:
        frame.select()
        gdb.execute("frame")


gdb.events.stop.connect(select_own_frame)
