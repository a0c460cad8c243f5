import inspect
import json
import subprocess
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from fixtures import tenon
from numpy.testing import assert_allclose, assert_array_equal

HOST = np.random.default_rng(1).standard_normal((6, 8), np.float32)


class Operations(unittest.TestCase):
    def test_each_function_takes_all_that_its_operation_does(self):
        command = [tenon.prefix() / "bin/tenon", "op", "--list", "--json"]
        operations = json.loads(subprocess.check_output(command))["operations"]
        self.assertGreater(len(operations), 100)
        for operation in operations:
            parameters = inspect.signature(getattr(tenon, operation["name"])).parameters
            names = {each["name"] for each in operation["inputs"] + operation["attributes"]}
            self.assertLessEqual(names, set(parameters), operation["name"])

    def test_operators_agree_with_numpy(self):
        def formula(x):
            y = (2 - x) * x[0] / 3 + np.float32(1) * abs(-x)
            y -= x
            return y @ x.T

        x = tenon.asarray(HOST)
        assert_allclose(formula(x).numpy(), formula(HOST), rtol=1e-4, atol=1e-5)
        assert_array_equal(((x > 0) & ~(x >= 1)).numpy(), (HOST > 0) & (HOST < 1))
        self.assertEqual((tenon.asarray([-7, 7]) // 2).tolist(), [-4, 3])

    def test_a_number_does_not_widen_an_array(self):
        for data, dtype, number, result in [
            ([3], tenon.bfloat16, 0.5, tenon.bfloat16),
            (3, tenon.float16, 2, tenon.float16),
            ([3], tenon.uint32, 2, tenon.uint32),
            (3, tenon.int8, 2, tenon.int8),
            ([3], tenon.int32, 0.5, tenon.float32),
        ]:
            product = tenon.asarray(data, dtype) * number
            self.assertEqual((product.dtype, product.item()), (result, 3 * number))

    def test_a_number_keeps_its_precision_beside_a_narrow_float(self):
        for dtype, value, formula in [
            (tenon.float16, 60000, lambda x: x / 1e5),
            (tenon.float16, 60000, lambda x: 1e5 / x),
            (tenon.float16, 60000, lambda x: x - 70000),
            (tenon.float16, 0, lambda x: 65536.0 * x),
            (tenon.bfloat16, 1.5, lambda x: x * 1.003),
        ]:
            expected = np.array(formula(np.float32(value))).astype(dtype)
            for shape in ((), (2,)):
                result = formula(tenon.full(shape, value, dtype)).numpy()
                assert_array_equal(result, np.full(shape, expected), strict=True)
        x = same = tenon.asarray(2**-10, tenon.float16)
        x *= 65536
        self.assertIs(x, same)
        self.assertEqual(x.item(), 64)

    def test_a_plan_serves_only_calls_that_it_fits(self):
        x = tenon.asarray(HOST)
        for _ in range(2):
            for key in [np.s_[0, :4], np.s_[0, 1:5], np.s_[1, :4], np.s_[0, ::2], np.s_[0, 3::-1]]:
                for alpha in (1, 2, 2.5):
                    result = tenon.add(x[key], x[key], alpha).numpy()
                    assert_allclose(result, HOST[key] * (1 + alpha), rtol=1e-6)
            for axis in (0, 1, (0, 1), None):
                assert_allclose(x.sum(axis).numpy(), HOST.sum(axis), atol=1e-5)

    def test_several_inputs_and_results(self):
        x = tenon.asarray(HOST)
        assert_array_equal(tenon.max(x, 1).numpy(), HOST.max(1))
        _, indices = tenon.max(x, 1, return_indices=True)
        assert_array_equal(indices.numpy(), HOST.argmax(1))
        _, best = tenon.topk(x, 1)
        assert_array_equal(best[:, 0].numpy(), HOST.argmax(1))
        top, bottom = tenon.split(x, 3)
        assert_array_equal(tenon.concat([bottom, top]).numpy(), np.roll(HOST, 3, 0))
        self.assertEqual(len(tenon.split(x, 6)), 1)

    def test_out_is_written_and_returned(self):
        whole = tenon.zeros((2, 3), tenon.int64)
        row = whole[1]
        self.assertIs(tenon.arange(3, out=row), row)
        self.assertEqual(whole.tolist(), [[0, 0, 0], [0, 1, 2]])
        self.assertEqual(tenon.full(2, True).numpy().dtype, np.bool_)

    def test_threads_share_plans(self):
        def work(number):
            with tenon.Stream():
                return [(tenon.asarray([number] * 5) + step).tolist()[4] for step in range(30)]

        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(work, range(8)))
        self.assertEqual(results, [list(range(number, number + 30)) for number in range(8)])

    def test_refusals_name_the_cause(self):
        x = tenon.asarray(HOST)
        for kind, cause, attempt in [
            (ValueError, r"matmul: .*\(6, 8\)", lambda: x @ x),
            (ValueError, "'other' is on check:warp32", lambda: x + x.to("check:warp32")),
            (ValueError, r"'out' must be f32 of shape \(6, 8\)", lambda: tenon.neg(x, out=x[0])),
            (ValueError, "'out' must have 2 arrays", lambda: tenon.sort(x, out=x)),
            (ValueError, "give no 'sum'", lambda: tenon.rms_norm(x, return_sum=True)),
            (ValueError, "'axis' must be an integer", lambda: tenon.softmax(x, 1.5)),
            (TypeError, "'axis' must be a number.* dict", lambda: tenon.sum(x, {})),
            (TypeError, "is ndarray: tenon.asarray", lambda: HOST + x),
            (TypeError, "'out' must be a tenon.Array", lambda: tenon.neg(x, out=HOST)),
        ]:
            self.assertRaisesRegex(kind, cause, attempt)
