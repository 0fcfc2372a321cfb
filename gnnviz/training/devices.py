"""What a device says of itself. None of this waits for its work."""

import torch


def device_name(device: torch.device) -> str:
    return f"CUDA {torch.cuda.get_device_name(device)}" if device.type == "cuda" else device.type.upper()


def gpu_memory(device: torch.device) -> tuple[int, int] | None:
    """The bytes that this process's tensors have reserved, and those that the GPU has."""
    if device.type != "cuda":
        return None
    return torch.cuda.memory_reserved(device), torch.cuda.get_device_properties(device).total_memory


def gpu_room(device: torch.device) -> int | None:
    """The bytes that new tensors could take: those that are free, and those reserved here but idle."""
    if device.type != "cuda":
        return None
    return torch.cuda.mem_get_info(device)[0] + torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
