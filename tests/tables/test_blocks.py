"""Blocks of rows, and the cache that keeps them between passes."""

import os
import shutil
from functools import partial
from unittest import mock

import numpy as np
import pytest

from pca_cli.tables.blocks import WIDE, Block, Origin, Request
from pca_cli.tables.cache import BlockCache
from pca_cli.tables.cells.cells import TextCells
from pca_cli.tables.cells.numbers import PLAIN

REQUEST = Request(["v0", "v1"], ["site"])


def block_of(values, **fields):
    columns = [f"v{j}" for j in range(values.shape[1])]
    return Block(columns, values, {}, Origin("data.csv", 0), np.arange(len(values)) + 2, PLAIN, **fields)


@pytest.mark.parametrize("order", ["C", "F"])
def test_the_rows_that_are_taken_keep_their_text_their_marks_and_their_storage_order(order):
    values = np.array([[1.0, 2], [3, 4], [5, 6]], order=order)
    written = np.array([["$1", None], ["$3", None], ["$5", None]])
    block = block_of(values, written=written, is_undefined=np.array([False, False, True]))
    taken = block.take(np.array([True, False, True]))
    assert taken.values.tolist() == [[1, 2], [5, 6]]
    assert taken.values.flags[order]
    assert taken.as_written(1, 0) == "$5"
    assert taken.is_undefined.tolist() == [False, True]


def test_a_block_records_lines_as_left_out_only_if_it_loses_some():
    block = block_of(np.zeros((3, 2)))
    assert not block.filtered(np.array([True, True, True])).left_out
    assert np.concatenate(block.filtered(np.array([True, False, True])).left_out).tolist() == [3]


def test_replacing_one_column_keeps_the_text_of_the_others_but_not_its_own():
    block = block_of(np.array([[1.0, 2]]), written=np.array([["$1", "$2"]], dtype=object))
    from_cells = block.with_values_from({1: TextCells(["7%"], PLAIN)})
    assert [from_cells.as_written(0, j) for j in (0, 1)] == ["$1", "7%"]
    computed = block.with_columns(["v0", "v1"], {"v1": np.array([7.0])})
    assert [computed.as_written(0, j) for j in (0, 1)] == ["$1", "7"]


def test_adding_a_column_of_labels_leaves_the_values_alone():
    block = block_of(np.zeros((1, 2))).with_added_columns(
        {"site": TextCells(["north"], PLAIN)}, Request(["v0"], ["site"])
    )
    assert block.columns == ["v0", "v1"]
    assert block.cells["site"].texts == ["north"]


@pytest.mark.parametrize("given_order", ["C", "F"])
@pytest.mark.parametrize(("width", "order"), [(WIDE - 1, "F"), (WIDE, "C")])
def test_the_storage_order_depends_only_on_the_width(width, order, given_order):
    assert block_of(np.zeros((3, width), order=given_order)).in_storage_order().values.flags[order]


def parts_to_fill(cache):
    """Return two parts, of about 12 kB each, that store their blocks in the cache."""
    blocks = [block_of(np.full((500, 2), number)) for number in (1.0, 2.0)]
    return cache.filled_from(partial(list, [block]) for block in blocks)


def first_values(parts):
    return [block.values[0, 0] for part in parts for block in part()]


def test_a_full_pass_is_served_again_for_the_same_columns():
    cache = BlockCache(REQUEST)
    assert first_values(parts_to_fill(cache)) == [1, 2]
    assert cache.serves(REQUEST)
    assert first_values(cache.parts()) == [1, 2]
    assert not cache.serves(REQUEST.with_others(["batch"]))


def test_a_pass_that_stopped_midway_is_not_served():
    cache = BlockCache(REQUEST)
    parts = parts_to_fill(cache)
    first_values([next(parts)])
    assert not cache.serves(REQUEST)
    list(parts)  # the last part is handed out, but never read
    assert not cache.serves(REQUEST)


@pytest.mark.parametrize(("free", "is_served"), [(120_000, True), (60_000, False)])
def test_the_cache_takes_at_most_a_quarter_of_the_free_space(free, is_served):
    with mock.patch.object(shutil, "disk_usage", return_value=mock.Mock(free=free)):
        cache = BlockCache(REQUEST)
    assert first_values(parts_to_fill(cache)) == [1, 2]
    assert cache.serves(REQUEST) is is_served


def test_a_failed_write_abandons_the_cache_but_not_the_pass():
    cache = BlockCache(REQUEST)
    with mock.patch.object(os, "pwrite", side_effect=OSError("No space left on device")):
        assert first_values(parts_to_fill(cache)) == [1, 2]
    assert not cache.serves(REQUEST)
