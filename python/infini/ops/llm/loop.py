"""Takes the steps: schedule, run the model, sample."""

import contextlib
import threading
from collections.abc import Iterator, Sequence

from infini.ops.llm.request import Request
from infini.ops.llm.runner import Runner
from infini.ops.llm.sampling import Sampler
from infini.ops.llm.scheduler import Scheduler


class Loop:
    """It has no thread of its own. Whoever waits for a request takes steps, which serve all."""

    def __init__(self, runner: Runner, scheduler: Scheduler) -> None:
        self.runner, self.scheduler = runner, scheduler
        self.sampler: Sampler | None = None
        self.lock = threading.Lock()
        # Stays set if a step is cut short, by Ctrl-C or a want of memory.
        self.is_midway = False

    @contextlib.contextmanager
    def serving(self, requests: Sequence[Request]) -> Iterator[None]:
        """Queues them, and withdraws those that are unfinished when the caller leaves."""
        try:
            with self.lock:
                self.scheduler.waiting.extend(requests)
            yield
        finally:
            # Only a mark, since the garbage collector may close a stream in the middle of a step.
            for request in requests:
                request.finish_reason = request.finish_reason or "abort"

    def pieces(self, request: Request) -> Iterator[str]:
        with self.serving([request]):
            given, goes_on = 0, True
            while goes_on:
                goes_on = self.step_for(request)
                text = request.detokenizer.settled if goes_on else request.detokenizer.text
                if piece := text[given:]:
                    given += len(piece)
                    yield piece

    def tokens(self, request: Request) -> Iterator[int]:
        with self.serving([request]):
            given, goes_on = len(request.prompt), True
            while goes_on:
                goes_on = self.step_for(request)
                new = request.tokens[given:]
                given += len(new)
                yield from (token for token in new if token not in request.end_tokens)

    def step_for(self, request: Request) -> bool:
        """Takes a step if the request is unfinished, and tells whether it still is."""
        with self.lock:
            if not request.finish_reason:
                self.step()
        if request.finish_reason == "nan":
            raise ValueError(
                "no token can be drawn: logit_bias bans all tokens, or the logits are NaN, from a "
                f"NaN weight or an overflow of {self.runner.cache.dtype}"
            )
        return not request.finish_reason

    def step(self) -> None:
        runner, scheduler = self.runner, self.scheduler
        if self.is_midway:
            scheduler.start_over()
        self.is_midway = True
        step = scheduler.schedule()
        if scheduler.pages.size > runner.cache.capacity:
            # The system lends no memory for pages until they are written.
            runner.resize(min(2 * scheduler.pages.size, scheduler.pages.limit))
        logits = runner.run(list(step.values()))
        drawing = [request for request, chunk in step.items() if chunk.outputs]
        if (
            not self.sampler
            or self.sampler.logits is not logits
            or self.sampler.requests != drawing
        ):
            self.sampler = Sampler(logits, drawing, runner.model.device)
        self.sampler.run()
        self.is_midway = False

    def clear(self) -> None:
        with self.lock:
            self.is_midway, self.sampler = True, None
            self.runner.resize(0)
