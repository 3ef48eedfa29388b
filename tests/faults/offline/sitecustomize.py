"""With this folder on PYTHONPATH, a process can listen, but can neither resolve nor connect."""

import errno
import socket
import sys


def _refuse(event, _):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr"):
        raise socket.gaierror(socket.EAI_NONAME, "This process is offline")
    if event in ("socket.connect", "socket.sendto"):
        raise OSError(errno.ENETUNREACH, "This process is offline")


sys.addaudithook(_refuse)
