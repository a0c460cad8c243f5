"""Streams, events, graphs and DLPack. Most cases hold a stream of the CPU until they release it."""

import threading
import unittest
import weakref
from unittest import mock

import numpy as np
from fixtures import kernels, tenon
from numpy.testing import assert_array_equal


class HeldStream(unittest.TestCase):
    def setUp(self):
        self.stream = tenon.Stream("cpu").__enter__()
        self.addCleanup(self.stream.__exit__)
        self.scale = kernels("cpu")["scale<float>"]
        self.flag, self.seen = np.zeros(1, np.int32), tenon.empty(1, tenon.int32)
        self.addCleanup(self.release)

    def hold(self):
        kernels("cpu")["await"](tenon.from_dlpack(self.flag), self.seen, grid=1, block=1)

    def release(self):
        self.flag[0] = 1

    def release_from_another_thread(self):
        threading.Timer(0.05, self.release).start()


class Streams(HeldStream):
    def test_with_chooses_the_stream_and_the_device_of_its_thread_only(self):
        with tenon.Stream("check:warp32") as inner:
            self.assertIs(tenon.current_stream(), inner)
            self.assertIs(tenon.current_stream("cpu"), self.stream)
            self.assertEqual(tenon.empty(1).device, inner.device)
            elsewhere = []
            thread = threading.Thread(target=lambda: elsewhere.append(tenon.current_stream("cpu")))
            thread.start()
            thread.join()
        self.assertIs(tenon.current_stream(), self.stream)
        self.assertIsNot(elsewhere[0], self.stream)

    def test_every_wait_releases_the_gil(self):
        event = tenon.Event()
        waits = [self.stream.synchronize, event.synchronize, tenon.synchronize, self.seen.numpy]
        for wait in waits:
            self.flag[0] = 0
            self.hold()
            event.record()
            self.assertFalse(event.query())
            self.release_from_another_thread()
            wait()
            self.assertTrue(event.query())
            self.assertEqual(self.seen.item(), 1)

    def test_a_stream_waits_for_another(self):
        data = tenon.asarray([1.0])
        self.hold()
        self.scale(data, data, 5, 1, grid=1, block=1)
        with tenon.Stream() as other:
            other.wait_stream(self.stream)
            self.release_from_another_thread()
            self.assertEqual(data.item(), 5)

    def test_timed_events_span_the_work_between_them(self):
        start, end = tenon.Event(timed=True), tenon.Event(timed=True)
        start.record()
        start.synchronize()
        self.hold()
        end.record()
        self.release_from_another_thread()
        self.assertGreater(end.seconds_since(start), 0.04)


class Graphs(unittest.TestCase):
    def test_a_graph_runs_only_when_replayed(self):
        total, step = tenon.asarray([0.0, 1.0]), tenon.asarray([1.0, 1.0])
        with tenon.Graph() as graph:
            total += step * 2
            result = total * total
        self.assertEqual(total.tolist(), [0, 1])
        graph.replay()
        step[1] = 10
        graph.replay()
        self.assertEqual(result.tolist(), [4**2, 23**2])

    def test_work_that_a_graph_would_miss_is_refused(self):
        here, there = tenon.asarray([1.0]), tenon.asarray([1.0], device="check:warp32")
        scale, side = kernels()["scale<float>"], tenon.Stream()
        with tenon.Graph() as graph:
            for attempt in (lambda: tenon.neg(there, out=there), lambda: there.copy_([2])):
                self.assertRaisesRegex(ValueError, r"Graph\('check:warp32'\)", attempt)
            with side, self.assertRaisesRegex(ValueError, "only its own stream"):
                scale(here, here, 2, 1, grid=1, block=1)
            here += 2
        graph.replay()
        self.assertEqual((here.item(), there.item()), (3, 1))

    def test_a_failed_recording_is_discarded(self):
        outer, data = tenon.current_stream(), tenon.asarray(1)
        with self.assertRaisesRegex(ValueError, "recording a graph"), tenon.Graph() as graph:
            data.item()
        self.assertIs(tenon.current_stream(), outer)
        self.assertRaisesRegex(ValueError, "no recording", graph.replay)


class DLPack(HeldStream):
    def test_memory_is_shared_both_ways_with_their_strides(self):
        for dtype in (np.bool_, np.int8, np.uint16, np.int64, np.float16, np.float64):
            host = np.arange(24).astype(dtype).reshape(4, 6)[1:, 1::2].T
            array = tenon.from_dlpack(host)
            back = np.from_dlpack(array)
            self.assertEqual({array.data_ptr(), back.ctypes.data}, {host.ctypes.data})
            assert_array_equal(array.numpy(), host, strict=True)
            assert_array_equal(back, host, strict=True)
        for dtype in (tenon.bfloat16, tenon.float8_e5m2):
            again = tenon.from_dlpack(tenon.asarray(1.5, dtype))
            self.assertEqual((again.dtype, again.item()), (dtype, 1.5))
        self.assertEqual(np.from_dlpack(tenon.from_dlpack(np.ones((0, 3)))).shape, (0, 3))

    def test_a_negative_stride_is_taken_but_never_given(self):
        host = np.arange(6).reshape(2, 3)[::-1]
        array = tenon.from_dlpack(host)
        self.assertEqual((array.data_ptr(), array.strides), (host.ctypes.data, (-3, 1)))
        for view, expected in ((array, host), (array[:1], host[:1]), (array[:0], host[:0])):
            assert_array_equal(np.from_dlpack(view), expected)
            self.assertGreaterEqual(min(np.from_dlpack(view).strides), 0)
        self.assertEqual(np.from_dlpack(array[:1], copy=False).ctypes.data, array.data_ptr())
        self.assertRaisesRegex(BufferError, r"contiguous\(\)", np.from_dlpack, array, copy=False)

    def test_a_consumer_sees_queued_work_and_outlives_the_array(self):
        data = tenon.asarray([1.0])
        self.hold()
        self.scale(data, data, 5, 1, grid=1, block=1)
        self.release_from_another_thread()
        shared = np.from_dlpack(data)
        self.assertEqual(shared[0], 5)
        del data
        tenon.asarray([9.0]).numpy()
        self.assertEqual(shared[0], 5)

    def test_borrowed_memory_lives_as_long_as_queued_work(self):
        host, out = np.full(1, 3, np.float32), tenon.empty(1)
        alive = weakref.ref(host)
        self.hold()
        self.scale(tenon.from_dlpack(host), out, 2, 1, grid=1, block=1)
        del host
        self.assertIsNotNone(alive())
        self.release()
        tenon.synchronize()
        self.assertEqual(out.item(), 6)
        self.assertIsNone(alive())

    def test_memory_of_a_lender_on_the_same_stream_goes_back_with_the_array(self):
        host = np.ones(1)
        alive = weakref.ref(host)
        array = tenon._native.import_capsule(host.__dlpack__(), tenon.Device(), shares_stream=True)
        self.hold()
        del host
        self.assertIsNotNone(alive())
        del array
        self.assertIsNone(alive())

    def test_borrowed_memory_lives_as_long_as_a_graph(self):
        host = np.full(1, 3, np.float32)
        alive = weakref.ref(host)
        with tenon.Graph() as graph:
            out = -tenon.from_dlpack(host)
        del host
        tenon.synchronize()
        self.assertIsNotNone(alive())
        graph.replay()
        self.assertEqual(out.item(), -3)
        del graph
        tenon.synchronize()
        self.assertIsNone(alive())

    def test_read_only_memory_is_never_written(self):
        array = tenon.from_dlpack(np.frombuffer(bytes(8), np.float32))[:1]
        self.scale(array, tenon.empty(1), 1, 1, grid=1, block=1)
        self.assertFalse(np.from_dlpack(array).flags.writeable)
        for attempt in [
            lambda: array.copy_([1]),
            lambda: tenon.neg(array, out=array),
            lambda: self.scale(array, array, 1, 1, grid=1, block=1),
        ]:
            self.assertRaisesRegex(ValueError, "read-only", attempt)

    def test_a_copy_is_made_on_request(self):
        here, there = tenon.asarray([1.0]), tenon.asarray([2.0], device="check:warp32")
        self.assertNotEqual(np.from_dlpack(here, copy=True).ctypes.data, here.data_ptr())
        self.assertEqual(np.from_dlpack(there, device="cpu").tolist(), [2])
        self.assertRaisesRegex(BufferError, "check:warp32", np.from_dlpack, there)
        self.assertRaisesRegex(BufferError, "no type", tenon.from_dlpack, np.ones(1, complex))

    def test_a_gpus_streams_are_named_and_awaited_as_the_protocol_says(self):
        # A double stands in for the stream, and the CPU's memory for the GPU's.
        array, stream, default = tenon.asarray([1.0]), mock.Mock(), mock.Mock()
        with (
            mock.patch("tenon._native.current_stream", return_value=stream),
            mock.patch("tenon._dlpack.place_of", return_value=(2, 0)),
            mock.patch("tenon._dlpack.lasting_stream", return_value=default),
        ):
            host_waits, default_waits = [mock.call.synchronize()], [mock.call.wait_stream(stream)]
            for ours, theirs, waits in [
                (64, 64, []),
                (64, 80, host_waits),
                (64, 2, host_waits),
                (64, None, default_waits),
                (64, 1, default_waits),
                (0, None, []),
                (0, 1, []),
                (64, -1, []),
            ]:
                stream.reset_mock()
                default.reset_mock()
                stream.native = ours
                array.__dlpack__(stream=theirs)
                self.assertEqual(stream.mock_calls + default.mock_calls, waits, (ours, theirs))
            producer = mock.Mock()
            producer.__dlpack_device__ = lambda: (1, 0)
            producer.__dlpack__ = mock.Mock(return_value=np.ones(1).__dlpack__())
            tenon.from_dlpack(producer)
            self.assertEqual(producer.__dlpack__.call_args.kwargs["stream"], 64)
