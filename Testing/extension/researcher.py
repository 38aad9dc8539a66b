"""A researcher's moves in the training panel, for tests, benchmarks and screenshots."""

import qt

from Testing.extension.host import user


def run(panel, step, button):
    panel.show(step)
    return user.run(step, button)


def wait(step):
    user.wait_until(lambda: not step.tasks.busy, seconds=900)
    return step.tasks.ui.statusLabel.text


def answer(button, *paths):
    qt.QFileDialog.answers += paths
    user.click(button)


def add_volumes(panel, normal, low):
    panel.cases.ui.normalSelector.setCurrentNode(normal)
    panel.cases.ui.lowSelector.setCurrentNode(low)
    return run(panel, panel.cases, panel.cases.ui.addVolumesButton)


def _cell(panel, row, title):
    table = panel.cases.ui.table
    return table.item(row, [table.horizontalHeaderItem(n).text() for n in range(table.columnCount)].index(title))


def read_cell(panel, row, title):
    return _cell(panel, row, title).text()


def type_cells(panel, row, **texts):
    for title, text in texts.items():
        _cell(panel, row, title).setText(text)


def set_recipe(panel, architecture, **values):
    panel.train.ui.architectureBox.currentText = architecture
    for name, value in values.items():
        getattr(panel.train.ui, f"{name}Box").value = value
