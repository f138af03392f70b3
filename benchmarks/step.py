"""`Nose.step` from Python, beside ONNX Runtime and scikit-learn."""

import time

import numpy as np
import onnxruntime
from inputs import made_recording, made_sessions
from onnx import TensorProto, helper, numpy_helper
from results import Row
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from enose.formats.reader import read_logs
from enose.models import Model, Nose
from enose.models.training import train

# Each real set, and the channels and odors of what stands in for it.
SETS = {"uma": (4, 4), "cyranose": (32, 4), "dynamic": (16, 3)}
# Channels, odors and frames a second, and how many times as fast the step should be there.
SIZES = {(4, 2, 1000): None, (4, 50, 1): None, (64, 20, 10): 3, (128, 50, 2): 2}
FRAMES = 1000
ROUNDS = 31
WINDOW = 6


def default_models(inputs):
    for name, size in SETS.items():
        if inputs.data:
            recordings = read_logs(sorted((inputs.data / name).glob("*/*.csv")))
        else:
            name, recordings = f"{size[0]} simulated channels", made_sessions(*size)
        model, values = train(recordings), np.vstack([r.values for r in recordings])
        ours, network, lda = race(model, values, recordings[0])
        path = f"`Nose.step`, {name} ({len(model.used)} of {len(model.channels)} channels)"
        yield Row(path, ours, "ONNX Runtime", network, "s", "faster", 3)
        yield Row("", ours, "scikit-learn", lda, "s", "faster", 30)
        ours, network, _ = race(train(recordings, linear=True), values, recordings[0])
        yield Row("The same with `--linear`", ours, "ONNX Runtime", network, "s", "faster", 6)


def sweep(inputs):
    for (channels, odors, rate_hz), target in SIZES.items():
        model = Model.load(inputs.made_model(channels, odors))
        rows = max(FRAMES * ROUNDS, 70 * odors * rate_hz)
        unseen = made_recording(channels, odors, rows, rate_hz, seed=9)
        ours, network, _ = race(model, unseen.values, unseen)
        path = f"`Nose.step`, {channels} channels ({len(model.used)} used), {odors} odors"
        yield Row(f"{path}, {rate_hz:,} Hz", ours, "ONNX Runtime", network, "s", "faster", target)


def race(model, values, paced_as):
    """Seconds a frame for the step and for each peer: the median of rounds taken in turn."""
    channels, classes = len(model.channels), len(model.classes)
    period_s = float(np.median(np.diff(paced_as.time_s)))
    # Thinned so that the rounds span every odor, where there are more frames than they need.
    values = values[:: max(len(values) // (FRAMES * ROUNDS), 1)]
    values = np.resize(values, (ROUNDS, FRAMES, channels))
    step, run, predict = (
        Nose(model).step,
        network_peer(channels, classes),
        lda_peer(channels, classes),
    )
    random = np.random.default_rng(0)
    feeds = [{"x": row} for row in random.random((FRAMES, 1, WINDOW * channels), np.float32)]
    rows = list(random.random((FRAMES // 10, 1, channels)))
    rounds = []
    with threadpool_limits(1):
        for number, block in enumerate(values):
            times = (np.arange(FRAMES) + number * FRAMES) * period_s
            frames = list(zip(times.tolist(), block, strict=True))
            marks = [time.thread_time()]
            for time_s, frame in frames:
                step(time_s, frame)
            marks.append(time.thread_time())
            for feed in feeds:
                run(["y"], feed)
            marks.append(time.thread_time())
            for row in rows:
                predict(row)
            marks.append(time.thread_time())
            rounds.append(np.diff(marks) / [len(frames), len(feeds), len(rows)])
    return np.median(rounds, axis=0).tolist()


def network_peer(channels, classes):
    """A window of six frames → 32 → 16 → classes, in float32."""
    random = np.random.default_rng(0)
    widths = [WINDOW * channels, 32, 16, classes]
    nodes, weights, value = [], [], "x"
    for layer, (activation, output) in enumerate([("Relu", "a"), ("Relu", "b"), ("Softmax", "y")]):
        names = [f"weights{layer}", f"bias{layer}"]
        for name, shape in zip(names, [widths[layer : layer + 2], widths[layer + 1]], strict=True):
            weights.append(numpy_helper.from_array(random.normal(0, 0.1, shape).astype("f4"), name))
        nodes.append(helper.make_node("Gemm", [value, *names], [f"sum{layer}"]))
        nodes.append(helper.make_node(activation, [f"sum{layer}"], [output]))
        value = output
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, width])]
        for name, width in [("x", widths[0]), ("y", classes)]
    ]
    graph = helper.make_graph(nodes, "network", *ends, weights)
    network = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return onnxruntime.InferenceSession(
        network.SerializeToString(), options, ["CPUExecutionProvider"]
    ).run


def lda_peer(channels, classes):
    rows = np.random.default_rng(0).random((1000, channels))
    return LinearDiscriminantAnalysis().fit(rows, np.arange(len(rows)) % classes).predict_proba
