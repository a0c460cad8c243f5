"""tenon.generate against transformers."""

import functools
import os
import tempfile
import unittest
from pathlib import Path

# Tenon comes first here, and PyTorch in the example that test_tensors.py runs.
import tenon  # isort: skip

import torch
import transformers

from tenon.generate._cache import Cache
from tenon.generate._config import ModelError
from tenon.generate._files import ModelFiles
from tenon.generate._generation import Generation, Sampling
from tenon.generate._text import Tokenizer

transformers.logging.disable_progress_bar()

SMALL = {
    "vocab_size": 96,
    "hidden_size": 32,
    "intermediate_size": 48,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 64,
}
LLAMA_3_ROTATION = {
    "rope_type": "llama3",
    "rope_theta": 100.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
QUESTION = "What is gravity?"
GREEDY = Sampling(temperature=0)


def random_models(config, deviation, dtype=None, device=None):
    """Theirs, and ours from its shards."""
    torch.manual_seed(0)
    theirs = transformers.AutoModelForCausalLM.from_config(config).requires_grad_(False)
    for name, parameter in theirs.named_parameters():
        parameter.normal_(mean="norm" in name, std=deviation)
    with tempfile.TemporaryDirectory() as folder:
        theirs.save_pretrained(folder, max_shard_size="20KB")
        assert len(list(Path(folder).glob("*.safetensors"))) > 1
        return theirs, ModelFiles(folder).load(device, dtype)


class Architectures(unittest.TestCase):
    def check_logits(self, config):
        theirs, ours = random_models(config, 0.3)
        tokens = torch.randint(96, (40,))
        cache = Cache(ours.config, [40], ours.dtype, tenon.asarray([40]))
        logits = ours.logits(ours.states(tenon.asarray(tokens), cache)).to("cpu")
        expected = theirs(tokens[None]).logits[0]
        torch.testing.assert_close(torch.from_dlpack(logits), expected, rtol=1e-4, atol=1e-4)

    def test_decoding_in_bf16_picks_tokens_that_are_the_best_but_for_rounding(self):
        # It is wide enough for the kernels that a GPU chooses for a real model.
        sizes = {"hidden_size": 1280, "intermediate_size": 1280, "head_dim": 128}
        sizes |= {"vocab_size": 2048, "max_position_embeddings": 512}
        theirs, ours = random_models(transformers.LlamaConfig(**SMALL | sizes), 0.04, "bf16")
        prompt = torch.randint(2048, (300,)).tolist()
        answer = [step[0] for step in Generation(ours, [prompt], 24, GREEDY, stop_tokens=())]
        logits = theirs(torch.tensor([prompt + answer[:-1]])).logits[0, -24:]
        shortfalls = logits.amax(1) - logits[range(24), answer]
        self.assertLess(shortfalls.max(), 0.2 * logits.std())
        self.assertGreater(len(set(answer)), 12)

    def test_llama_3_with_biases(self):
        extras = {"rope_parameters": LLAMA_3_ROTATION, "attention_bias": True, "mlp_bias": True}
        self.check_logits(transformers.LlamaConfig(**SMALL, **extras))

    def test_qwen_2(self):
        self.check_logits(transformers.Qwen2Config(**SMALL, tie_word_embeddings=True))


@functools.cache
def their_answer(folder):
    chat = transformers.AutoTokenizer.from_pretrained(folder).apply_chat_template(
        [{"role": "user", "content": QUESTION}], add_generation_prompt=True, return_tensors="pt"
    )
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype=torch.float32)
    tokens = model.generate(**chat, max_new_tokens=32, do_sample=False)[0].tolist()
    length = chat["input_ids"].shape[1]
    return tokens[:length], tokens[length:]


class SmolLM2(unittest.TestCase):
    def skip(self, reason):
        print(f"skipped: {reason}")
        self.skipTest(reason)

    def check_tokens(self, device):
        try:
            files = ModelFiles("HuggingFaceTB/SmolLM2-135M-Instruct")
            model = files.load(device, "f32")
        except ModelError as error:
            if "cannot be downloaded" not in str(error):
                raise
            print(f"skipped: SmolLM2's own weights, for a small random model: {error}")
            return self.check_a_random_models_tokens(device)
        prompt, answer = their_answer(files.folder)
        self.assertEqual(Tokenizer(files.folder).encode(QUESTION), prompt)
        steps = Generation(model, [prompt], 32, GREEDY)
        self.assertEqual(len(answer), 32)
        self.assertEqual([step[0] for step in steps], answer)

    def check_a_random_models_tokens(self, device):
        sizes = {"hidden_size": 192, "num_attention_heads": 3, "num_key_value_heads": 1}
        config = transformers.LlamaConfig(
            **SMALL | sizes, tie_word_embeddings=True, eos_token_id=None
        )
        theirs, ours = random_models(config, 0.3, "f32", device)
        prompt = torch.randint(96, (1, 20))
        answer = theirs.generate(prompt, max_new_tokens=32, do_sample=False)[0, 20:].tolist()
        self.assertGreater(len(set(answer)), 12)
        steps = Generation(ours, prompt.tolist(), 32, GREEDY, stop_tokens=())
        self.assertEqual([step[0] for step in steps], answer)

    def test_greedy_tokens_on_the_cpu(self):
        self.check_tokens("cpu")

    def test_greedy_tokens_on_lavapipe(self):
        if "VK_DRIVER_FILES" not in os.environ:
            self.skip("SmolLM2 on lavapipe, which VK_DRIVER_FILES does not name")
        self.check_tokens("vulkan")
