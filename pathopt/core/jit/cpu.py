"""The processors that can run the machine code that this process makes."""

from numba import config
from numba.core.registry import cpu_target


def describe_cpu() -> str:
    """In words that follow "it serves"."""
    triple, name, _ = cpu_target.target_context.codegen().magic_tuple()
    kind = f"{name} ({triple})"
    if config.CPU_NAME is None or config.CPU_FEATURES is None:
        return f"only a CPU with exactly the features of this one, {kind}"
    return (
        f"any CPU that can run code for {kind}, where NUMBA_CPU_NAME and NUMBA_CPU_FEATURES are "
        "set as they are here"
    )
