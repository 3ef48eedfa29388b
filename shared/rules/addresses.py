"""Which addresses an outbound call may reach."""

from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from typing import Literal
from urllib.parse import urlsplit

from shared.rules.errors import Invalid

Reach = Literal["public", "local"]
"""`public` is public HTTPS alone. `local` adds plain HTTP, loopback and private addresses."""

_NAT64 = ip_network("64:ff9b::/96")
# Cloud metadata services that live outside the link-local ranges.
_METADATA = (ip_network("fd00:ec2::/32"), ip_network("100.100.100.200/32"))


def may_connect(host: str, reach: Reach) -> bool:
    """Whether this IP address may be connected to."""
    address = _unwrapped(ip_address(host))
    if address.is_link_local or address.is_multicast or address.is_unspecified:
        return False
    if any(address in network for network in _METADATA):
        return False
    return reach == "local" or address.is_global


def check_url(url: str, reach: Reach, field: str) -> None:
    """Refuse at save what is sure to be refused later. Names are checked when they resolve."""
    if problem := _problem(url, reach):
        raise Invalid(f"{field}: {problem}", code="bad-address", field=field)


def _problem(url: str, reach: Reach) -> str | None:
    try:
        parts = urlsplit(url)
        host = parts.hostname if parts.port != 0 else None
    except ValueError:
        host = None
    if not host or parts.scheme not in {"http", "https"} or not url.isprintable() or " " in url:
        return "Give a full address, such as https://agent.example.com/wake."
    if parts.username is not None:
        return "Take the user name and password out of the address, and send them in headers."
    if reach == "public" and parts.scheme != "https":
        return "This deployment calls only public HTTPS addresses. Use https://."
    try:
        allowed = may_connect("127.0.0.1" if host == "localhost" else host, reach)
    except ValueError:
        return None
    return None if allowed else f"This deployment may not call {host}. Use a public address."


def _unwrapped(address: IPv4Address | IPv6Address) -> IPv4Address | IPv6Address:
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address
