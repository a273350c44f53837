"""Holds back every packet that a test host sends to the others, as netem would in a kernel that has it.

Run it on a host of hosts.sh, with the delay in milliseconds. It prints a line when it is ready, and the delay
lasts until it ends.
"""

import fcntl
import os
import select
import socket
import struct
import subprocess
import sys
import time
from collections import deque

TUNSETIFF = 0x400454CA
# IFF_TUN and IFF_NO_PI: bare IP packets.
TUN_FLAGS = 0x1001


def main() -> None:
    delay = float(sys.argv[1]) / 1000
    tunnel = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(tunnel, TUNSETIFF, struct.pack("16sH", b"held", TUN_FLAGS))
    out = socket.socket(socket.AF_INET, socket.SOCK_RAW, socket.IPPROTO_RAW)
    out.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"eth0")
    own = socket.gethostbyname(socket.gethostname())
    # This route is narrower than that of eth0, so it takes all but what is bound to that.
    for command in ("link set held up txqueuelen 10000", f"route add 10.0.0.0/25 dev held src {own}"):
        subprocess.run(["ip", *command.split()], check=True)
    print("ready", flush=True)

    held: deque[tuple[float, bytes]] = deque()
    while True:
        wait = max(held[0][0] - time.monotonic(), 0) if held else None
        if select.select([tunnel], [], [], wait)[0]:
            held.append((time.monotonic() + delay, os.read(tunnel, 2048)))
        while held and held[0][0] <= time.monotonic():
            packet = held.popleft()[1]
            if packet[0] >> 4 == 4:
                out.sendto(packet, (socket.inet_ntoa(packet[16:20]), 0))


main()
