import threading

from abtests.execution.machine import exclusive_machine


def test_a_second_benchmark_waits_for_the_first():
    waiting, events = threading.Event(), []

    def second():
        with exclusive_machine(lambda _: waiting.set()):
            events.append("second")

    thread = threading.Thread(target=second)
    with exclusive_machine():
        thread.start()
        assert waiting.wait(10)
        events.append("first")
    thread.join()
    assert events == ["first", "second"]
