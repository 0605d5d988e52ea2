"""Chooses the tokens of each step: first come, first served, within a budget."""

from collections import deque

from infini.ops.llm.batch import Chunk
from infini.ops.llm.pages import PageAllocator, page_hash
from infini.ops.llm.request import Request


class Scheduler:
    """A request that moves between the queues joins one before it leaves the other, so that an
    interruption can't lose it."""

    def __init__(
        self, pages: PageAllocator, max_tokens: int, max_requests: int, caches_prefixes: bool
    ) -> None:
        self.pages, self.caches_prefixes = pages, caches_prefixes
        self.max_tokens, self.max_requests = max_tokens, max_requests
        self.waiting: deque[Request] = deque()
        self.running: list[Request] = []
        self.preemptions = 0

    def schedule(self) -> dict[Request, Chunk]:
        """The next step, which from now on counts as computed."""
        self.retire()
        step: dict[Request, Chunk] = {}
        budget = self.max_tokens
        while budget and (len(step) < len(self.running) or self.admit()):
            request = self.running[len(step)]
            if self.reserve(request):
                step[request] = chunk = self.advance(request, budget)
                budget -= len(chunk.tokens)
            else:
                self.preempt_newest()
        return step

    def retire(self) -> None:
        for request in [request for request in self.running if request.finish_reason]:
            self.pages.release(request.pages)
            self.running.remove(request)

    def admit(self) -> bool:
        """Starts the first that waits, after its cached prefix, if all of its tokens fit."""
        while self.waiting and self.waiting[0].finish_reason:
            self.waiting.popleft()
        if not self.waiting or len(self.running) == self.max_requests:
            return False
        request, pages = self.waiting[0], self.pages
        needed = pages.needed_for(len(request.tokens))
        if not self.running and needed > pages.limit:
            # Only the usual limit can be too low: a user's own has refused such a request.
            pages.limit = 2 * needed
        # The last token is always computed, for its logits.
        found = pages.find(self.hashes(request, len(request.tokens) - 1))
        in_use = sum(page not in pages.idle for page in found)
        if needed - in_use > pages.available:
            return False
        pages.share(found)
        request.pages, request.computed = found, len(found) * pages.page_size
        if not request.logprobs:
            request.cached = request.computed
        self.running.append(request)
        self.waiting.popleft()
        return True

    def reserve(self, request: Request) -> bool:
        while len(request.pages) * self.pages.page_size < len(request.tokens):
            if not self.pages.available:
                return False
            request.pages.append(self.pages.take())
        return True

    def advance(self, request: Request, budget: int) -> Chunk:
        start, size = request.computed, self.pages.page_size
        end = request.computed = min(len(request.tokens), start + budget)
        # Others may read these pages in this very step: each layer stores before it attends.
        if start // size < end // size:
            for index, key in enumerate(self.hashes(request, end)[start // size :], start // size):
                self.pages.publish(request.pages[index], key)
        outputs = int(end == len(request.tokens))
        return Chunk(request.tokens[start:end], start, request.pages, outputs)

    def hashes(self, request: Request, tokens: int) -> list[bytes]:
        """Those of the pages that its first `tokens` fill."""
        size, hashes = self.pages.page_size, request.hashes
        count = tokens // size if self.caches_prefixes else 0
        for start in range(len(hashes) * size, count * size, size):
            previous = hashes[-1] if hashes else b""
            hashes.append(page_hash(previous, request.tokens[start : start + size]))
        return hashes[:count]

    def preempt_newest(self) -> None:
        """It keeps its tokens, and computes again whatever has left the cache when it resumes."""
        self.waiting.appendleft(self.running[-1])
        self.pages.release(self.running.pop().pages)
        self.preemptions += 1

    def start_over(self) -> None:
        """Trusts no page, and no request's progress. Each will come to the same tokens again."""
        self.pages = PageAllocator(self.pages.page_size, self.pages.limit)
        for request in reversed(self.running):
            if request not in self.waiting:
                self.waiting.appendleft(request)
            if not request.finish_reason:
                request.restart()
        self.running = []
