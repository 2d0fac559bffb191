"""The child process that runs llama.cpp's server: settings in on stdin, address out on stdout.

It is run by path and imports nothing of ours. It ends when its stdin closes, however the parent died.
"""

import json
import os
import sys
import threading


def _exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    settings = json.loads(sys.stdin.readline())
    threading.Thread(target=_exit_with_parent).start()
    answer = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # llama.cpp also logs to stdout

    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["path"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [settings["key"]]
    params.n_parallel, params.n_ctx = settings["slots"], settings["slots"] * settings["context"]
    params.kv_unified = False
    params.cache_ram_mib = 0  # else it copies idle slots into up to 8 GB of memory
    params.slot_save_path = settings["scratch"]  # nothing is saved, but erasing a slot needs it
    params.ui = params.warmup = False
    params.verbosity = 1
    if all(device["name"] == "CPU" for device in xllamacpp.get_device_info()):
        # On a processor alone, flash attention is the slower way to write.
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    if settings["threads"]:
        params.cpuparams.n_threads = params.cpuparams_batch.n_threads = settings["threads"]
    server = xllamacpp.Server(params)
    print(server.listening_address, file=answer, flush=True)
    threading.Event().wait()


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
