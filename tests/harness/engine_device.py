"""A stand-in's memory and graphs, as the device of the language-model engine."""

import numpy as np
from infini import ops

from harness import devices


class Buffer(devices.RawTensor):
    """`layout` is an array that is never touched, and only works out the geometry of views."""

    def __init__(self, owner, memory, layout):
        offset = layout.ctypes.data - devices.root_of(layout).ctypes.data if layout.size else 0
        super().__init__(**vars(owner.view(memory, offset, layout)))
        self.owner, self.memory, self.layout = owner, memory, layout

    def __len__(self):
        return len(self.layout)

    def __getitem__(self, index):
        return Buffer(self.owner, self.memory, self.layout[index])

    def __setitem__(self, index, values):
        ops.copy(values, self[index])

    def reshape(self, *shape):
        return Buffer(self.owner, self.memory, self.layout.reshape(*shape, copy=False))

    def swapaxes(self, first, second):
        return Buffer(self.owner, self.memory, self.layout.swapaxes(first, second))


class StandInDevice:
    """Calls go on the default stream, and graphs are captured on another, as with PyTorch."""

    def __init__(self, simulated):
        self.simulated, self.standin = simulated, simulated.standin
        self.stream = self.standin.create_stream()
        self.allocations = []
        self.captures = self.replays = 0

    def empty(self, shape, dtype):
        layout = np.empty(shape, dtype)
        self.allocations.append(self.simulated.allocate(layout.nbytes))
        return Buffer(self.simulated, self.allocations[-1], layout)

    def upload(self, array):
        buffer = self.empty(array.shape, array.dtype)
        self.standin.upload(buffer.address, array)
        return buffer

    def refresh(self, buffer, array):
        self.simulated.finish()
        self.standin.upload(buffer.address, array)

    def download(self, buffer):
        self.simulated.finish()
        assert buffer.layout.flags.c_contiguous
        data = self.standin.download(buffer.address, buffer.layout.nbytes)
        return data.view(buffer.layout.dtype).reshape(buffer.shape)

    def capture(self, calls):
        self.standin.begin_capture(self.stream)
        for call in calls:
            call(stream=self.stream)
        graph = self.standin.end_capture(self.stream)
        self.captures += 1

        def replay():
            self.replays += 1
            self.standin.replay(graph, 0)

        return replay

    def close(self):
        self.simulated.finish()
        for memory in self.allocations:
            self.simulated.free(memory)
