"""Times simulating, rendering, training and adding videos, each beside the usual way to do it.

Run as `python -m tests.benchmarks.robots`. Times are CPU time, summed over threads.
"""

import tempfile
import time
from dataclasses import replace
from pathlib import Path

import av
import numpy as np

from modeling.agents.cloning import BehaviourCloning
from study.clips.adding import add_video
from study.clips.writing import write_video
from study.folder import Study
from study.robots.features import step_features
from study.robots.rendering import render_frames
from study.robots.simulation import Simulation
from study.robots.tasks import NUT_ASSEMBLY

STEPS, FRAMES, SIZE = 150, 20, (960, 720)


def cpu_s(work):
    started = time.process_time()
    work()
    return time.process_time() - started


def show(name, ours, unit, baseline=None, baseline_name=""):
    line = f"{name:<40}{ours * 1000:9.2f} ms a {unit}"
    if baseline:
        line += f"   {baseline / ours:4.1f}× as fast as {baseline_name} ({baseline * 1000:.1f} ms)"
    print(line, flush=True)


def step_s(simulation):
    script = NUT_ASSEMBLY.demonstrator()
    simulation.run(script, 0, "")  # The controller is compiled on first use.
    reset_s = cpu_s(simulation.model)
    return (cpu_s(lambda: simulation.run(script, 1, "")) - reset_s) / STEPS


def stock_frames(model, qpos):
    import mujoco  # After study.robots, which chooses its renderer.

    model.vis.global_.offwidth, model.vis.global_.offheight = SIZE
    model.light_castshadow[0] = 1
    data, shown = mujoco.MjData(model), mujoco.MjvOption()
    shown.geomgroup[0] = 0
    with mujoco.Renderer(model, SIZE[1], SIZE[0]) as renderer:
        for data.qpos in qpos:
            mujoco.mj_forward(model, data)
            renderer.update_scene(data, "agentview", shown)
            yield renderer.render()


def frame_s(frames):
    next(frames)
    return cpu_s(lambda: list(frames)) / FRAMES


def robots():
    task = replace(NUT_ASSEMBLY, horizon=STEPS)
    ours, stock = Simulation(task), Simulation(replace(task, environment="NutAssembly"))
    show("Simulate nut assembly", step_s(ours), "step", step_s(stock), "robosuite's loop")
    episode, model = ours.run(task.demonstrator(), 2, ""), ours.model()
    show("Features", cpu_s(lambda: step_features(task, episode, model)) / STEPS, "step")
    poses = episode.qpos[: FRAMES + 1]
    drawn = frame_s(render_frames(model, poses, task.camera, SIZE))
    stock_s = frame_s(stock_frames(model, poses))
    show("Render 960×720 with shadows", drawn, "frame", stock_s, "the stock scene")
    inputs = np.array([task.policy_input(step) for step in episode])
    for copies in (20, 200):
        cloning = BehaviourCloning([inputs] * copies, [episode.actions] * copies, epochs=2)
        cloning.train_epoch()
        steps = copies * STEPS
        show(f"Train on {steps:,} steps", cpu_s(cloning.train_epoch) / steps * 1000, "1,000 steps")


def transcode(source, target):
    with av.open(str(source)) as given, av.open(str(target), "w") as made:
        stream = made.add_stream("libx264", 30, width=1280, height=720)
        for frame in given.decode(video=0):
            made.mux(stream.encode(frame))
        made.mux(stream.encode())


def videos(folder):
    study = Study.create(folder / "study")
    ramp = np.indices((720, 1280, 3)).sum(axis=0).astype(np.uint8)
    for seconds in (1, 10):
        video = folder / f"{seconds}.mp4"
        frames = (np.roll(ramp, 5 * number, axis=1) for number in range(30 * seconds))
        write_video(video, map(av.VideoFrame.from_ndarray, frames), 30)
        ours = cpu_s(lambda video=video: add_video(study.folder, video, task="t", agent="a"))
        plain = cpu_s(lambda video=video: transcode(video, folder / "plain.mp4"))
        name = f"Add {seconds} s of 720p video"
        show(name, ours / seconds, "second", plain / seconds, "a default x264 transcode")


if __name__ == "__main__":
    robots()
    with tempfile.TemporaryDirectory() as scratch:
        videos(Path(scratch))
