"""The form that the first locked start shows the researcher."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLabel, QLineEdit

from app.kiosk.widgets.theme import AMBER, CARD, EDGE, LEAST_TARGET_PX, MIST, NIGHT, PAPER, SKY
from assets import ASSETS
from study.errors import StudyError
from study.folder import Study
from study.pin import MOST_DIGITS, require_digits, set_pin

_STYLE = f"""
* {{ font-size: 13pt; color: {PAPER.name()}; }}
QDialog {{ background: {NIGHT.name()}; }}
QLineEdit, QPushButton {{
    min-height: {LEAST_TARGET_PX}px; padding: 0 16px; outline: none;
    background: {CARD.name()}; border: 2px solid {EDGE.name()}; border-radius: 10px;
}}
QLineEdit {{ placeholder-text-color: {MIST.name()}; }}
QPushButton:default {{ background: {AMBER.name()}; color: {NIGHT.name()}; }}
QLineEdit:focus, QPushButton:focus {{ border-color: {SKY.name()}; }}
QLabel {{ min-height: {LEAST_TARGET_PX}px; }}
QLabel#complaint {{ color: {AMBER.name()}; font-weight: bold; }}
"""


class FirstStart(QDialog):
    """The form that takes and saves the contact details and, if the study has none, a PIN."""

    def __init__(self, study: Study, contact: str, *, needs_pin: bool) -> None:
        super().__init__()
        self._study = study
        self._needs_pin = needs_pin
        self._known_contact = contact.strip()
        self.setWindowTitle("Before the kiosk locks – Atrium")
        self.setWindowIcon(QIcon(str(ASSETS / "lab" / "icon.svg")))
        self.setStyleSheet(_STYLE)
        self.setMinimumWidth(620)
        self.contact = QLineEdit(contact, placeholderText="A name, and an e-mail address or phone")
        self.pin, self.again = (
            QLineEdit(echoMode=QLineEdit.EchoMode.Password, maxLength=MOST_DIGITS + 1)
            for _ in range(2)
        )
        self.complaint = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=True)
        self.complaint.setObjectName("complaint")
        form = QFormLayout(self)
        form.setContentsMargins(24, 24, 24, 24)
        form.setSpacing(12)
        if not self._known_contact:
            form.addRow(QLabel("Participants see your contact details when they consent."))
            form.addRow("&Contact details", self.contact)
        if needs_pin:
            form.addRow(QLabel("To close the kiosk, press Staff (or Ctrl+Q) and enter this PIN."))
            form.addRow(f"&PIN (4 to {MOST_DIGITS} digits)", self.pin)
            form.addRow("PIN &again", self.again)
        buttons = QDialogButtonBox()
        buttons.addButton("Cancel", QDialogButtonBox.ButtonRole.RejectRole)
        buttons.addButton("Start the kiosk", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(
            True
        )
        buttons.accepted.connect(self._save)
        buttons.rejected.connect(self.reject)
        form.addRow(self.complaint)
        form.addRow(buttons)

    def _save(self) -> None:
        try:
            if not self.contact.text().strip():
                raise StudyError("Participants need a way to reach you.")
            if self._needs_pin:
                require_digits(self.pin.text())
                if self.pin.text() != self.again.text():
                    raise StudyError("The two PINs differ.")
                set_pin(self._study, self.pin.text())
            if not self._known_contact:
                self._study.change_settings({"consent.contact": self.contact.text().strip()})
        except (StudyError, OSError) as error:
            self.complaint.setText(str(error))
        else:
            self.accept()
