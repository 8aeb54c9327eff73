"""The end of the process, forks and Ctrl-C, beside a thread that is inside Spargo."""

import ctypes
import subprocess
import sys

import pytest
import spargo

PRELUDE = """
import atexit, itertools, os, signal, sys, threading, time
import numpy as np
import spargo

x = spargo.asarray(np.ones(10**5))
spin = spargo.jit(lambda x, n: spargo.while_loop(lambda s: s.sum() < n, lambda s: s + 1e-9, x))

def calls():
    while True:
        x + x

def one_endless_call():
    spin(x, 1e30)

def compiles():
    for size in itertools.count(1):
        type = f"tensor<{size}xf32>"
        spargo.compile(f"func.func @f(%a: {type}) -> {type} {{ return %a : {type} }}")

def start(work):
    x + x, spin(x, 0.0)
    threading.Thread(target=work, daemon=True).start()
    time.sleep(0.2)
"""
BUSY = ["calls", "one_endless_call", "compiles"]


def run(script):
    command = [sys.executable, "-W", "ignore::DeprecationWarning", "-c", PRELUDE + script]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120, check=False)
    return done.returncode, done.stdout, done.stderr


@pytest.mark.parametrize("work", BUSY)
def test_exits_beside_a_daemon_thread(work):
    assert run(f"start({work}); print('done'); sys.exit(3)") == (3, "done\n", "")


def test_exits_beside_a_daemon_thread_that_waits_for_a_pipe(tmp_path):
    pipe = str(tmp_path / "pipe.mtx")
    script = f"os.mkfifo({pipe!r}); start(lambda: spargo.read({pipe!r})); print('done')"
    assert run(script) == (0, "done\n", "")


def test_an_exit_handler_may_use_spargo_beside_a_daemon_thread():
    script = "atexit.register(lambda: print((x + x).numpy()[0])); start(calls)"
    assert run(script) == (0, "2.0\n", "")


@pytest.mark.parametrize("work", BUSY)
def test_a_child_that_is_forked_beside_a_busy_thread_works(work, monkeypatch):
    monkeypatch.setenv("SPARGO_DEVICE", "cpu")
    script = f"""
start({work})
for _ in range(3):
    if os.fork() == 0:
        signal.alarm(100)
        print((x * x + x).sum().item(), flush=True)
        os._exit(0)
    os.wait()"""
    assert run(script) == (0, "200000.0\n" * 3, "")


def test_a_forked_child_says_why_it_has_no_gpu(gpu):
    script = """
y = x + x
spargo.synchronize()
if os.fork() == 0:
    try:
        y + y
    except RuntimeError as error:
        print("'spawn'" in str(error), spargo.ones(3, device="cpu").sum().item(), flush=True)
    del x, y
    os._exit(0)
print(os.wait()[1], y.numpy()[0])"""
    assert run(script) == (0, "True 3.0\n0 2.0\n", "")


def test_ctrl_c_ends_the_wait_for_another_thread():
    script = """
signal.signal(signal.SIGINT, signal.default_int_handler)
start(one_endless_call)
try:
    threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT)).start()
    calls()
except KeyboardInterrupt:
    print("stopped")"""
    assert run(script) == (0, "stopped\n", "")


def test_its_libraries_stay_private():
    assert (spargo.ones(3) * 2).sum().item() == 6
    assert not hasattr(ctypes.CDLL(None), "spargoEnter")
