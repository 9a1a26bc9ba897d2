"""A disk that tells what is read through it."""

from smithlib.storage import Disk


class WatchedDisk(Disk):
    def __init__(self):
        self.bytes_read = 0
        self.before_read = lambda: None

    def read(self, fd, length, offset):
        self.before_read()
        self.bytes_read += length
        return super().read(fd, length, offset)
