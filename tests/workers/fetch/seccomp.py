"""Run a command with user namespaces forbidden, as Docker's default seccomp profile does, and perhaps with no Landlock.

python seccomp.py docker|no-landlock COMMAND...
"""

import ctypes
import errno
import os
import sys

ALLOW, FAIL_WITH, MASKED_EQUALS, CLONE_NEWUSER = 0x7FFF0000, 0x00050000, 7, 0x10000000


class Comparison(ctypes.Structure):
    _fields_ = [
        ("argument", ctypes.c_uint),
        ("op", ctypes.c_int),
        ("mask", ctypes.c_uint64),
        ("value", ctypes.c_uint64),
    ]


def main(profile, *command):
    library = ctypes.CDLL("libseccomp.so.2")
    library.seccomp_init.restype = ctypes.c_void_p
    rules = ctypes.c_void_p(library.seccomp_init(ALLOW))

    def forbid(call, error, *conditions):
        number = library.seccomp_syscall_resolve_name(call.encode())
        assert library.seccomp_rule_add(rules, FAIL_WITH | error, number, len(conditions), *conditions) == 0

    forbid("unshare", errno.EPERM)
    forbid("clone", errno.EPERM, Comparison(0, MASKED_EQUALS, CLONE_NEWUSER, CLONE_NEWUSER))
    forbid("clone3", errno.ENOSYS)
    if profile == "no-landlock":
        forbid("landlock_create_ruleset", errno.ENOSYS)
    assert library.seccomp_load(rules) == 0
    os.execvp(command[0], command)


if __name__ == "__main__":
    main(*sys.argv[1:])
