import pytest
import torch

from pivotmt.engine.devices import keeping_random_state, seed_device, using_threads


def test_the_thread_count_is_restored_even_after_an_error():
    before = torch.get_num_threads()
    with pytest.raises(KeyError), using_threads(before + 1):
        assert torch.get_num_threads() == before + 1
        raise KeyError
    assert torch.get_num_threads() == before


def test_seeding_is_torchs_own_and_ends_with_the_block():
    cpu, before = torch.device("cpu"), torch.get_rng_state()
    with keeping_random_state(cpu):
        seed_device(cpu, 7)
        drawn = torch.rand(3)
    assert drawn.equal(torch.rand(3, generator=torch.Generator().manual_seed(7)))
    assert torch.get_rng_state().equal(before)
