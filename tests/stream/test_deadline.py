import threading

import pytest
from confluent_kafka import KafkaError, KafkaException

from onefold.stream.kafka.deadline import dispose, within


def test_a_client_is_closed_before_the_caller_goes_on():
    closed = threading.Event()
    dispose(closed.set)
    assert closed.is_set()


def test_an_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        within(60, lambda: 1 / 0)


def test_a_call_that_hangs_fails_as_a_timeout_does():
    release = threading.Event()
    with pytest.raises(KafkaException) as raised:
        within(0.01, release.wait)
    release.set()
    assert raised.value.args[0].code() == KafkaError._TIMED_OUT
    assert not raised.value.args[0].fatal()
