"""What a machine without a GPU can show of the engine's PyTorch device: its tensors are the CPU's,
and a mock records its graphs."""

import contextlib
import gc
import threading
import types

import pytest
import torch
from harness import marks
from harness.language_models import TOKENS, random_model
from infini.ops.llm import LLM, SamplingParams
from infini.ops.llm.torch_device import TorchDevice

pytestmark = marks.LANGUAGE_MODEL

PROMPTS = [TOKENS[:9], TOKENS[:4], TOKENS[20:]]
PARAMS = [
    SamplingParams(max_tokens=40, seed=1, frequency_penalty=0.5),
    SamplingParams(max_tokens=9, seed=2, logit_bias={7: 2.0}),
    SamplingParams(max_tokens=4, temperature=0),
]


class WithoutGraphs(TorchDevice):
    def capture(self, calls):
        return lambda: [call() for call in calls]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    model = random_model(hidden_size=64, intermediate_size=96, num_attention_heads=4)
    model.save_pretrained(path := tmp_path_factory.mktemp("model"))
    return path


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "options", [{}, {"dtype": "bfloat16"}, {"quantization": "q4_0", "kv_cache_dtype": "fp8"}]
)
def test_its_tensors_give_the_bits_of_arrays(folder, options):
    host = LLM(folder, block_size=2, **options)
    with torch.inference_mode():
        llm = LLM(folder, block_size=2, device=WithoutGraphs("cpu"), **options)
        assert llm.generate(PROMPTS, PARAMS) == host.generate(PROMPTS, PARAMS)
    assert llm.generate(PROMPTS, PARAMS) == host.generate(PROMPTS, PARAMS)
    assert (llm.logits(TOKENS) == host.logits(TOKENS)).all()


def with_mock_graphs(events):
    @contextlib.contextmanager
    def graph(recorder, stream, capture_error_mode):
        events.append(f"begin on {stream}" + " for inference" * torch.is_inference_mode_enabled())
        yield
        events.append("end")

    device = TorchDevice("cpu")
    device.backend = types.SimpleNamespace(
        CPUGraph=lambda: types.SimpleNamespace(replay=lambda: events.append("replay")),
        Stream=str,
        device=contextlib.nullcontext,
        graph=graph,
    )
    return device


@pytest.mark.parametrize("is_inference", [False, True])
def test_calls_are_made_within_the_capture(is_inference):
    events = []
    with torch.inference_mode(is_inference):
        with_mock_graphs(events).capture([lambda: events.append("call")])()
    assert events == ["begin on cpu", "call", "end", "replay"]


def test_two_models_take_turns_to_capture():
    events = []
    other = threading.Thread(target=with_mock_graphs(events).capture, args=([],))
    with_mock_graphs(events).capture([other.start, lambda: other.join(0.2)])
    other.join()
    assert events == ["begin on cpu", "end"] * 2
    assert gc.isenabled()


def test_a_step_that_draws_nothing_is_waited_for(folder, monkeypatch):
    """The next may come from another thread, and so be on another stream."""
    waits = []
    monkeypatch.setattr(torch.cpu.Event, "synchronize", lambda event: waits.append(event))
    llm = LLM(folder, max_num_batched_tokens=4, device=WithoutGraphs("cpu"))
    with llm.loop.serving([request := llm.request(TOKENS[:9], PARAMS[2])]):
        llm.loop.step_for(request)
    assert not request.output
    assert waits


@pytest.mark.parametrize(
    ("device", "message"),
    [("gpu", "device is 'gpu'; expected cpu, cuda or musa"), ("musa", "this build .* is for cpu")],
)
def test_a_device_that_is_not_there_is_refused(folder, device, message):
    with pytest.raises(ValueError, match=message):
        LLM(folder, device=device)


@pytest.mark.parametrize(("name", "message"), [("cuda:99", "PyTorch finds"), ("cuda:x", "Invalid")])
def test_a_device_that_pytorch_lacks_is_refused(name, message):
    with pytest.raises(ValueError, match=f"device is '{name}'.* {message}"):
        TorchDevice(name)
