import pickle
import random
import unittest

import numpy as np
from fixtures import tenon
from numpy.testing import assert_array_equal


def random_key(generator, shape):
    def entry(extent):
        if generator.random() < 0.3:
            return generator.randrange(-extent, extent)
        bounds = [generator.choice([None, *range(-extent - 1, extent + 2)]) for _ in range(2)]
        return slice(*bounds, generator.choice([None, 2, -1, -3]))

    key = [entry(extent) for extent in shape]
    start = generator.randint(0, len(key))
    key[start : generator.randint(start, len(key))] = [...]
    key.insert(generator.randint(0, len(key)), None)
    return tuple(key)


class Arrays(unittest.TestCase):
    def test_every_type_goes_there_and_back(self):
        for dtype in tenon.DType:
            host = np.array([[0, 1, 2], [3, 4, 6]]).astype(dtype)
            array = tenon.asarray(host)
            self.assertEqual((array.dtype, array.shape, array.nbytes), (dtype, (2, 3), host.nbytes))
            self.assertEqual(array.numpy().dtype, host.dtype)
            self.assertEqual(np.zeros(1, dtype).dtype.name, dtype.name)
            self.assertEqual(array.numpy().tobytes(), host.tobytes())

    def test_types_are_named_in_any_usual_way(self):
        for name in [tenon.float32, "f32", "float32", np.float32, np.dtype("f4")]:
            self.assertIs(tenon.empty(1, name).dtype, tenon.float32)
            self.assertIs(tenon.zeros(0, tenon.float16).sum(dtype=name).dtype, tenon.float32)
        self.assertRaisesRegex(TypeError, "no element type None", tenon.empty, 1, None)
        self.assertEqual(
            [tenon.asarray(data).dtype for data in (1.5, [1], True, np.zeros(1))],
            [tenon.float32, tenon.int64, tenon.bool_, tenon.float64],
        )
        self.assertRaisesRegex(TypeError, "no element type.*complex", tenon.asarray, [1j])
        self.assertEqual(tenon.asarray(np.array([258], ">i4")).tolist(), [258])

    def test_indexing_gives_numpys_views(self):
        generator = random.Random(1)
        host = np.arange(120, dtype=np.int32).reshape(4, 5, 6)
        array = tenon.asarray(host)
        for _ in range(300):
            key = random_key(generator, host.shape)
            assert_array_equal(array[key].numpy(), host[key], str(key), strict=True)
            assert_array_equal(array[key][::-1].T.numpy(), host[key][::-1].T, str(key), strict=True)
        for key in [4, -5, (0, 0, 0, 0), (..., ...), [0], True, 1.0]:
            self.assertRaises(IndexError, array.__getitem__, key)

    def test_views_share_memory_and_assignment_broadcasts(self):
        host = np.arange(12, dtype=np.float32).reshape(3, 4)
        array = tenon.asarray(host)
        for each in (host, array):
            each.reshape(-1)[:2] = [7, 8]
            each.T[1:3] = 5
            each[1:] = each[:-1]
            each[...] = each[::-1]
        assert_array_equal(array.numpy(), host)
        assert_array_equal(array.T.reshape(2, -1).numpy(), host.T.reshape(2, -1))

    def test_bad_layouts_are_refused(self):
        array = tenon.empty((2, 3))
        for cause, attempt in [
            ("extent of -1", lambda: tenon.empty((2, -1))),
            ("64 bits", lambda: tenon.empty((2**40, 2**40))),
            ("cannot reshape", lambda: array.reshape(4, -1)),
            ("each of the 2 axes", lambda: array.permute(0, 0)),
            ("out of range", lambda: array.as_strided((7,), (1,))),
            ("before the array", lambda: array.as_strided((2,), (-1,))),
            ("not one number", array.item),
        ]:
            self.assertRaisesRegex(ValueError, cause, attempt)

    def test_memory_returns_and_running_out_is_recoverable(self):
        device = tenon.Device()
        before = device.memory_allocated()
        view = tenon.empty(2**20, tenon.uint8)[5:]
        self.assertGreaterEqual(device.memory_allocated(), before + 2**20)
        del view
        self.assertEqual(device.memory_allocated(), before)
        self.assertGreaterEqual(device.memory_reserved(), before + 2**20)
        device.empty_cache()
        self.assertEqual(device.memory_reserved(), before)
        self.assertRaises(tenon.OutOfMemoryError, tenon.empty, 2**50)
        self.assertEqual(tenon.asarray(3).item(), 3)

    def test_an_array_can_be_pickled_and_a_number_formatted(self):
        array = tenon.asarray([[1.5, 2]], tenon.bfloat16, "check:warp32")[:, ::-1]
        self.assertEqual(repr(pickle.loads(pickle.dumps(array))), repr(array))
        self.assertNotIn(b"tenon._", pickle.dumps(array))
        self.assertEqual(f"{array[0, 1]:.2f}", "1.50")

    def test_arrays_move_between_devices(self):
        there = tenon.asarray([[1, 2], [3, 4]]).to("check:warp32")
        self.assertEqual(there.device, tenon.Device("check:warp32"))
        self.assertIs(there.to("check:warp32"), there)
        self.assertEqual(repr(there.to("cpu")[1]), "Array([3, 4], dtype=int64, device='cpu:0')")
