"""chromium.py COMMANDS ANSWERS: becomes a headless Chromium that keeps to the loopback.

It speaks the DevTools protocol on the two named pipes, and keeps its profile in $HOME.
"""

import errno
import os
import socket
import sys

import seccomp

FLAGS = [
    "--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-dev-shm-usage",
    "--no-first-run", "--hide-scrollbars", "--lang=en",
    "--disable-background-networking", "--disable-component-update", "--disable-default-apps",
    "--disable-extensions", "--disable-sync", "--no-pings", "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


def forbid_ipv6():
    """Chromium tests IPv6 by connecting a socket to a public address, and no flag stops it."""
    rules = seccomp.SyscallFilter(seccomp.ALLOW)
    rules.add_rule(seccomp.ERRNO(errno.EAFNOSUPPORT), "socket",
                   seccomp.Arg(0, seccomp.EQ, socket.AF_INET6))
    rules.load()


def main(commands, answers):
    for descriptor, pipe in ((3, commands), (4, answers)):
        os.dup2(os.open(pipe, os.O_RDWR), descriptor)
        os.set_inheritable(descriptor, True)
    forbid_ipv6()
    # Chromium's own sandbox refuses to run as root.
    unconfined = ["--no-sandbox"] if os.geteuid() == 0 else []
    os.execvp("chromium",
              ["chromium", *FLAGS, *unconfined, f"--user-data-dir={os.environ['HOME']}"])


if __name__ == "__main__":
    main(*sys.argv[1:])
