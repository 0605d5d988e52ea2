"""What the tests of the operators on routes share."""

import numpy as np


def random_ids(shape, experts, seed=0, dtype="int32"):
    """Some are -1."""
    return np.random.default_rng(seed).integers(-1, experts, shape).astype(dtype)


def aligned(ids, experts, block_size, expert_map=None):
    """The three outputs of moe_align_block_size, at the least lengths that it takes."""
    flat = [int(one) for one in ids.ravel()]
    if expert_map is not None:
        flat = [expert_map[one] if 0 <= one < experts else -1 for one in flat]
    flat = np.array(flat, "int64")
    routes, owners = [], []
    for expert in range(experts):
        own = np.flatnonzero(flat == expert).tolist()
        routes += own + [ids.size] * (-len(own) % block_size)
        owners += [expert] * -(-len(own) // block_size)
    length = ids.size + min(ids.size, experts) * (block_size - 1)
    return (
        np.int32(routes + [ids.size] * (length - len(routes))),
        np.int32(owners + [-1] * (-(-length // block_size) - len(owners))),
        np.int32([len(routes)]),
    )
