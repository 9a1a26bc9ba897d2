"""A disk whose syncs can be counted, failed or held up."""

import errno
import os
from threading import Event

from smithlib.storage.disk import Disk


class MoodyDisk(Disk):
    def __init__(self):
        self.syncs = self.bytes_read = 0
        self.full = False
        self.holding, self.entered, self.release = False, Event(), Event()

    def read(self, fd, length, offset):
        data = os.pread(fd, length, offset)
        self.bytes_read += len(data)
        return data

    def sync(self, fd):
        self.syncs += 1
        if self.holding:
            self.holding = False
            self.entered.set()
            assert self.release.wait(60)
        if self.full:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        super().sync(fd)
