"""Watching a clip."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QDialog, QSizePolicy, QSlider, QWidget

from app.lab.widgets.parts import ElidedLabel, button, column, label, named, row
from app.video import VideoView
from study.clips.clip import Clip, Segment

NO_VIDEO = "This study holds no video of that clip: it was imported without one, or removed since."


class Player(QWidget):
    """A clip's picture and sound, over a button and a slider."""

    stepped = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.video = VideoView()
        self.video.setMinimumSize(200, 150)
        self.video.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self._toggle = button("Play", self.toggle)
        self._toggle.setFixedWidth(72)
        self._slider = named(QSlider(Qt.Orientation.Horizontal), "Step")
        self._step = label(kind="muted", wrap=False)
        self._step.setMinimumWidth(112)
        self._trouble = label(kind="mistake")
        self._trouble.hide()
        self.setLayout(
            column(self.video, self._trouble, row(self._toggle, self._slider, self._step))
        )
        self._slider.actionTriggered.connect(lambda: self.video.seek(self._slider.sliderPosition()))
        self.video.stepped.connect(self._follow)
        self.video.failed.connect(self._fail)
        self.video.muted.connect(self._say)

    def load(self, clip: Clip, segment: Segment | None = None) -> None:
        start, stop = (segment.start, min(segment.stop, clip.steps)) if segment else (0, clip.steps)
        self._trouble.hide()
        self._slider.setRange(start, stop - 1)
        self.video.load(clip, start, stop)
        self.set_playing(False)

    def set_playing(self, playing: bool) -> None:
        if playing:
            self.video.play(loop=True, sound=True)
        else:
            self.video.pause()
        self._toggle.setText("Pause" if self.video.playing else "Play")

    def toggle(self) -> None:
        self.set_playing(not self.video.playing)

    def hideEvent(self, _: QHideEvent) -> None:
        self.set_playing(False)

    def _follow(self, step: int) -> None:
        if not self._slider.isSliderDown():
            self._slider.setValue(step)
        if segment := self.video.segment:
            self._step.setText(f"{step / segment.clip.fps:.1f} s · step {step}")
        self.stepped.emit(step)

    def _fail(self, _: Clip, reason: str) -> None:
        self._say(reason)
        self.set_playing(False)

    def _say(self, trouble: str) -> None:
        self._trouble.setText(trouble)
        self._trouble.show()


class ClipWindow(QDialog):
    """A small window beside the plots, which plays whichever point was clicked last."""

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Clip")
        self.player = Player()
        self._name, self._about = ElidedLabel("heading"), label(kind="muted")
        self.setLayout(column(self._name, self._about, self.player, margin=14))
        self.resize(600, 560)
        self.finished.connect(self.player.video.clear)

    def watch(self, clip: Clip, segment: Segment) -> None:
        self._name.setText(f"{clip.name}, steps {segment.start} to {segment.stop}")
        self._about.setText(clip.driver)
        self.show()
        self.raise_()
        self.player.load(clip, segment)
        self.player.set_playing(True)
