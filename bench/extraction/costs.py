"""What calls cost on a simulated server. Nothing here reads a clock: `Slots.advance` moves time on."""

import math
from collections import deque
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Profile:
    """Tokens a second for a call alone, and how much each further call in flight slows its two phases."""

    name: str
    reads: float
    writes: float
    read_drag: float = 0.0
    write_drag: float = 0.0

    def speed(self, reading, in_flight):
        """The seconds of work that a call gets done in a second."""
        return 1 / (1 + (self.read_drag if reading else self.write_drag) * (in_flight - 1))


# Reading gains nothing from more calls, and eight calls write 48 tokens a second together.
LOCAL = Profile("local", 73, 35, read_drag=1.0, write_drag=(8 * 35 / 48 - 1) / 7)
GPU = Profile("GPU", 3000, 100, read_drag=0.24, write_drag=0.24)


@dataclass(eq=False)
class Job:
    """A call. `seconds`, if given, is what it takes alone, in place of the cost of its tokens."""

    prompt: list
    reply_tokens: int
    seconds: float | None = None
    cached: int = 0
    reading: float = math.inf  # seconds of work left, known once it has a slot
    writing: float = math.inf
    pace: float = 0.0  # seconds of work a reply token

    @property
    def done(self):
        return not (self.reading or self.writing)

    @property
    def written(self):
        if self.done:
            return self.reply_tokens
        return 0 if self.reading else max(0, self.reply_tokens - math.ceil(self.writing / self.pace))


@dataclass
class Slots:
    """A queue in front of `count` slots, which share one prefix cache that forgets nothing."""

    profile: Profile
    count: int
    waiting: deque = field(default_factory=deque)
    running: list = field(default_factory=list)
    calls: int = 0
    prompted: int = 0  # tokens
    read: int = 0  # tokens that were not in the cache
    written: int = 0
    work: float = 0.0  # seconds, had the calls run one at a time
    busy: float = 0.0  # slot-seconds
    _prefixes: dict = field(default_factory=dict)

    def submit(self, job):
        self.waiting.append(job)
        self._admit()

    def until_change(self):
        """Seconds until a call ends a phase."""
        return min(((job.reading or job.writing) / self._speed(job) for job in self.running), default=0.0)

    def advance(self, seconds):
        while self.running:
            step = min(seconds, self.until_change())
            for job in self.running:
                phase = "reading" if job.reading else "writing"
                left = getattr(job, phase) - step * self._speed(job)
                setattr(job, phase, left if left > 1e-9 else 0.0)
            self.busy += step * len(self.running)
            self.running = [job for job in self.running if not job.done]
            self._admit()
            if (seconds := seconds - step) <= 0:
                return

    def _speed(self, job):
        return self.profile.speed(job.reading > 0, len(self.running))

    def _admit(self):
        while self.waiting and len(self.running) < self.count:
            job = self.waiting.popleft()
            job.cached = self._remember(job.prompt)
            fresh = len(job.prompt) - job.cached
            costs = fresh / self.profile.reads, job.reply_tokens / self.profile.writes
            job.reading, job.writing = costs if job.seconds is None else (0.0, job.seconds)
            job.pace = job.writing / job.reply_tokens
            self.calls += 1
            self.prompted += len(job.prompt)
            self.read += fresh
            self.written, self.work = self.written + job.reply_tokens, self.work + job.reading + job.writing
            self.running.append(job)

    def _remember(self, prompt):
        """How many leading tokens an earlier prompt had."""
        node, known = self._prefixes, 0
        for token in prompt:
            known += token in node
            node = node.setdefault(token, {})
        return known
