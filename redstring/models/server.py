"""The child process that runs llama.cpp's server: settings in on stdin, address out on stdout.

It is run by path and imports nothing of ours. It ends when its stdin closes, however the parent died.
"""

import json
import os
import sys
import threading


def serve(weights: str, key: str, slots: int, context: int, threads: int | None) -> None:
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # llama.cpp also logs to stdout

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = weights
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [key]
    params.n_parallel = slots
    params.n_ctx = slots * context
    params.kv_unified = params.ui = params.warmup = False
    params.cache_ram_mib = 0  # else it copies idle slots into up to 8 GB of memory
    params.slot_save_path = weights + os.sep  # nothing is saved, but erasing a slot needs it
    params.verbosity = 1
    if all(device["name"] == "CPU" for device in xllamacpp.get_device_info()):
        # On a processor alone, flash attention is the slower way to write.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if threads or cores <= 2:  # llama.cpp itself leaves out hyper-threads, which suits larger machines
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = threads or cores
    server = xllamacpp.Server(params)
    print(server.listening_address, file=answer, flush=True)
    threading.Event().wait()


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


if __name__ == "__main__":
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent).start()
    try:
        serve(*settings)
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
