"""Stacks and heaps of integers in arrays that the caller owns. Place 0 holds the size, and items follow."""

import numpy as np

from likeliest._arrays import Floats, Integers
from likeliest._jit import borrowing, inline


def new_stack(room: int) -> Integers:
    return np.zeros(room + 1, np.int64)


@borrowing
@inline
def put(stack: Integers, item: int) -> None:
    stack[0] += 1
    stack[stack[0]] = item


@borrowing
@inline
def clear(stack: Integers, values: Floats) -> None:
    """Empty the stack, and zero the value of each of its items."""
    for place in range(1, stack[0] + 1):
        values[stack[place]] = 0.0
    stack[0] = 0


@borrowing
@inline
def heap_put(heap: Integers, item: int) -> None:
    heap[0] += 1
    place = heap[0]
    while place > 1 and heap[place >> 1] > item:
        heap[place] = heap[place >> 1]
        place >>= 1
    heap[place] = item


@borrowing
@inline
def heap_take(heap: Integers) -> int:
    """The least item."""
    least, moved, place = heap[1], heap[heap[0]], 1
    heap[0] -= 1
    while 2 * place <= heap[0]:
        child = 2 * place + (2 * place < heap[0] and heap[2 * place + 1] < heap[2 * place])
        if heap[child] >= moved:
            break
        heap[place], place = heap[child], child
    heap[place] = moved
    return int(least)
