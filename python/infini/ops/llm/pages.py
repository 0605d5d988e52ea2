"""Hands out the cache's pages, and finds those that already hold a prefix."""

import array
import hashlib
from collections import OrderedDict
from collections.abc import Sequence

# Pages that only a later request might want may make the cache grow by this many tokens.
IDLE_TOKENS = 1024


def page_hash(previous: bytes, tokens: Sequence[int]) -> bytes:
    """A page's keys and values follow from its tokens and all of those before them."""
    return hashlib.sha256(previous + array.array("i", tokens).tobytes()).digest()


class PageAllocator:
    """A page is in use, idle (unused, but still known by its hash) or blank."""

    def __init__(self, page_size: int, limit: int) -> None:
        self.page_size, self.limit = page_size, limit
        self.users: list[int] = []
        self.blank: list[int] = []
        self.idle: OrderedDict[int, None] = OrderedDict()  # The least recently used is first.
        self.by_hash: dict[bytes, int] = {}
        self.hash_of: dict[int, bytes] = {}

    @property
    def size(self) -> int:
        """The pages that the cache must have."""
        return len(self.users)

    @property
    def available(self) -> int:
        return self.limit - self.size + len(self.blank) + len(self.idle)

    def needed_for(self, tokens: int) -> int:
        return -(-tokens // self.page_size)

    def take(self) -> int:
        if self.blank:
            page = self.blank.pop()
        elif self.size < self.limit and len(self.idle) * self.page_size < IDLE_TOKENS:
            page = self.size
            self.users.append(0)
        else:
            page, _ = self.idle.popitem(last=False)
            del self.by_hash[self.hash_of.pop(page)]
        self.users[page] = 1
        return page

    def find(self, hashes: Sequence[bytes]) -> list[int]:
        """The pages of the longest prefix that is known."""
        pages = []
        for key in hashes:
            if key not in self.by_hash:
                break
            pages.append(self.by_hash[key])
        return pages

    def share(self, pages: Sequence[int]) -> None:
        for page in pages:
            self.idle.pop(page, None)
            self.users[page] += 1

    def publish(self, page: int, key: bytes) -> None:
        if self.by_hash.setdefault(key, page) == page:
            self.hash_of[page] = key

    def release(self, pages: Sequence[int]) -> None:
        """From the end, so that a prefix outlasts what follows it."""
        for page in reversed(pages):
            self.users[page] -= 1
            if self.users[page] > 0:
                continue
            if page in self.hash_of:
                self.idle[page] = None
            else:
                self.blank.append(page)
