"""Makes this kernel look like an older one to a child process."""

import ctypes
import errno
import struct

LIBC = ctypes.CDLL(None, use_errno=True)


def take_away(calls):
    """A seccomp filter that makes the calls fail as on a kernel without them."""
    load_number, jump_if_equal, give, fail, allow = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000
    steps = [(load_number, 0, 0, 0)]
    for call in calls:
        steps += [(jump_if_equal, 0, 1, call), (give, 0, 0, fail | errno.ENOSYS)]
    steps.append((give, 0, 0, allow))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    no_new_privileges, set_seccomp, by_filter = 38, 22, 2
    assert LIBC.prctl(no_new_privileges, 1, 0, 0, 0) == 0
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    assert LIBC.prctl(set_seccomp, by_filter, program, 0, 0) == 0
