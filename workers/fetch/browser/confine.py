"""A program that gives up privileges and then becomes Chromium. It imports only the standard library, to start fast.

CONFINE_PROGRAM names the Chromium, and CONFINE_MODE is one of:

- `sandbox`: Chromium refuses to run its sandbox as root, so root enters a user namespace as an ordinary user.
- `landlock`: for machines that forbid user namespaces, and with them that sandbox. The kernel's Landlock then keeps
  all of Chromium away from other files, other processes, and every TCP port but the egress proxy's.
"""

import ctypes
import os
import shutil
import stat
import struct
import sys
from contextlib import suppress
from pathlib import Path

NOBODY = 65_534

# Not all of /usr and /etc: people keep applications and their .env files there.
_SYSTEM_PATHS = """
    /bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/libexec /usr/share /usr/local/lib /usr/local/share/fonts
    /nix/store /proc /sys /dev/urandom /var/cache/fontconfig /etc/fonts /etc/ld.so.cache /etc/localtime /etc/ssl/certs
    /etc/pki/ca-trust /etc/crypto-policies /etc/chromium /etc/chromium.d /etc/opt/chrome
"""
_CERTIFICATE_STORES = (".pki/nssdb", ".local/share/pki/nssdb")

# From the kernel's linux/landlock.h, sched.h, prctl.h and capability.h.
_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION, _PATH_RULE, _PORT_RULE = 1, 1, 2
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR = 1, 2, 4, 8
_BIND_TCP, _CONNECT_TCP = 1, 2
_SCOPE_SOCKETS_AND_SIGNALS = 3
_FILE_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 5: 16, 9: 17}  # How many bits of file rights each version knows.
_CLONE_NEWUSER, _SET_NO_NEW_PRIVS, _CAPABILITY_VERSION = 0x10000000, 38, 0x20080522


def landlock_version() -> int:
    """0 if this kernel has no Landlock."""
    with suppress(OSError):
        return _libc("syscall", _CREATE_RULESET, None, 0, _ASK_VERSION) if sys.platform == "linux" else 0
    return 0


def _libc(function: str, *arguments: int | bytes | None) -> int:
    values = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    result: int = getattr(ctypes.CDLL(None, use_errno=True), function)(*values)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"{function}: {os.strerror(ctypes.get_errno())}")
    return result


def _enter_user_namespace() -> None:
    group = os.getegid()
    _libc("unshare", _CLONE_NEWUSER)
    Path("/proc/self/setgroups").write_text("deny")
    Path("/proc/self/uid_map").write_text(f"{NOBODY} 0 1")
    Path("/proc/self/gid_map").write_text(f"{NOBODY} {group} 1")


def _move_home(profile: Path) -> None:
    """Use the throwaway profile as home and temporary folder, with a copy of the certificates that the user trusts."""
    for store in _CERTIFICATE_STORES:
        with suppress(OSError, KeyError):
            shutil.copytree(Path(os.environ["HOME"], store), profile / store)
    for name in [name for name in os.environ if name.startswith("XDG_")]:
        del os.environ[name]
    os.environ.update(HOME=str(profile), TMPDIR=str(profile))


def _drop_privileges(program: Path, profile: Path) -> None:
    """Root becomes `nobody` if that user can reach this Chromium, which one under /root cannot. Capabilities all go."""
    if os.geteuid() == 0 and all(path.stat().st_mode & stat.S_IXOTH for path in _needed_paths(program, profile)):
        with suppress(OSError):  # A container may not allow a change of user.
            os.setgroups([])
            for path in (*profile.rglob("*"), profile):
                os.chown(path, NOBODY, NOBODY)
            os.setgid(NOBODY)
            os.setuid(NOBODY)
    _libc("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _libc("capset", struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24))


def _needed_paths(program: Path, profile: Path) -> list[Path]:
    return [program, *program.parents, *program.resolve().parents, *profile.parents]


def _restrict(program: Path, profile: Path, proxy_port: int) -> None:
    """Deny all that this kernel's Landlock can deny, except what Chromium needs."""
    version = landlock_version()
    file_rights = (1 << max(bits for since, bits in _FILE_RIGHTS_BY_VERSION.items() if since <= version)) - 1
    network_rights = _BIND_TCP | _CONNECT_TCP if version >= 4 else 0
    handled = struct.pack("QQQ", file_rights, network_rights, _SCOPE_SOCKETS_AND_SIGNALS if version >= 6 else 0)
    ruleset = _libc("syscall", _CREATE_RULESET, handled, len(handled), 0)

    # A wrapper script may lie anywhere, so its folder is readable only if Chromium's own files are there.
    folder = program.resolve().parent
    readable = [*map(Path, _SYSTEM_PATHS.split()), folder if (folder / "icudtl.dat").exists() else program]
    allowed = {path: _EXECUTE | _READ_FILE | _READ_DIR * path.is_dir() for path in readable if os.access(path, os.F_OK)}
    allowed |= {Path(os.devnull): _READ_FILE | _WRITE_FILE, profile: file_rights}
    for path, rights in allowed.items():
        _libc("syscall", _ADD_RULE, ruleset, _PATH_RULE, struct.pack("=Qi", rights, os.open(path, os.O_PATH)), 0)
    if network_rights:
        _libc("syscall", _ADD_RULE, ruleset, _PORT_RULE, struct.pack("QQ", _CONNECT_TCP, proxy_port), 0)
    _libc("syscall", _RESTRICT_SELF, ruleset, 0)


def main(arguments: list[str]) -> None:
    program = Path(os.environ["CONFINE_PROGRAM"]).absolute()
    if os.environ["CONFINE_MODE"] == "sandbox":
        try:
            _enter_user_namespace()
        except OSError as error:
            sys.exit(f"No user namespace for the sandbox: {error}")
    else:
        options = dict(argument.partition("=")[::2] for argument in arguments)
        profile = Path(options["--user-data-dir"]).resolve()
        _move_home(profile)
        os.chdir(profile)
        _drop_privileges(program, profile)
        _restrict(program, profile, proxy_port=int(options["--proxy-server"].rpartition(":")[2]))
    os.execv(program, [str(program), *arguments])


if __name__ == "__main__":
    main(sys.argv[1:])
