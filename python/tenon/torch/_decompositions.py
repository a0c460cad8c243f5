"""Operations that are rewritten into ones that are mapped."""

from typing import Any

import torch
from torch import Tensor
from torch._decomp import get_decompositions
from torch.nn import functional

aten = torch.ops.aten


def _encoder_layer(
    source: Tensor,
    width: int,
    heads: int,
    qkv_weight: Tensor,
    qkv_bias: Tensor,
    out_weight: Tensor,
    out_bias: Tensor,
    uses_gelu: bool,
    norm_first: bool,
    eps: float,
    attention_gain: Tensor,
    attention_shift: Tensor,
    feed_gain: Tensor,
    feed_shift: Tensor,
    up_weight: Tensor,
    up_bias: Tensor,
    down_weight: Tensor,
    down_bias: Tensor,
    mask: Tensor | None = None,
    mask_type: int | None = None,
) -> Any:
    """The fast path of `nn.TransformerEncoderLayer`, which hides where its mask is not zero."""
    if source.is_nested:
        return NotImplemented
    seen = None if mask is None else mask == 0
    if seen is not None and mask_type == 1:  # It marks each sequence's padding.
        seen = seen[:, None, None]

    def attend(x: Tensor) -> Tensor:
        qkv = functional.linear(x, qkv_weight, qkv_bias).unflatten(-1, (3, heads, -1))
        mixed = functional.scaled_dot_product_attention(*qkv.permute(2, 0, 3, 1, 4), seen)
        return functional.linear(mixed.transpose(1, 2).flatten(2), out_weight, out_bias)

    def feed(x: Tensor) -> Tensor:
        activate = functional.gelu if uses_gelu else functional.relu
        hidden = activate(functional.linear(x, up_weight, up_bias))
        return functional.linear(hidden, down_weight, down_bias)

    x = source.contiguous()
    for block, *norm in ((attend, attention_gain, attention_shift), (feed, feed_gain, feed_shift)):
        if norm_first:
            x = x + block(functional.layer_norm(x, [width], *norm, eps))
        else:
            x = functional.layer_norm(x + block(x), [width], *norm, eps)
    return x


DECOMPOSITIONS = get_decompositions(
    [
        aten._native_batch_norm_legit.default,
        aten._native_batch_norm_legit_no_training.default,
        aten.cudnn_batch_norm.default,
    ]
)
DECOMPOSITIONS[aten._transformer_encoder_layer_fwd.default] = _encoder_layer
