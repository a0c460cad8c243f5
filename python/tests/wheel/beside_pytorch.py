"""Imports the modules that the arguments name, in order, and then puts all three to work."""

import importlib
import sys

modules = {name: importlib.import_module(name) for name in sys.argv[1:]}
tenon, torch, triton = modules["tenon"], modules["torch"], modules["triton"]
language = triton.language


@triton.jit
def mark(out):
    language.store(out + language.arange(0, 64), 1.0)


# Triton's own LLVM then runs in this process. It needs no GPU to compile.
target = triton.backends.compiler.GPUTarget("hip", "gfx942", 64)
compiled = triton.compile(triton.compiler.ASTSource(mark, {"out": "*fp32"}), target=target)
print("store_dword" in compiled.asm["amdgcn"])

tensor = torch.tensor([[1.0, 2.0], [3.0, 4.0]])
for device in ("cpu", "vulkan"):  # The driver of the second brings another LLVM.
    array = tenon.from_dlpack(tensor).to(device)
    source = "TN_KERNEL void negate(float* x) { x[tenon::thread_idx().x] *= -1; }"
    negate = tenon.Module(f"#include <tenon/device.hpp>\n{source}", device=device).kernel("negate")
    copy = tenon.asarray(array.numpy(), device=device)
    negate(copy, grid=1, block=4)
    print(copy.tolist())

# PyTorch finds the back end through the wheel's entry point.
print(torch.compile(lambda x: x @ x, backend="tenon")(tensor).tolist())
