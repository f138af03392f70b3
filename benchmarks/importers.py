"""`convert` on the same frames in each tool's form, beside our own form."""

import json
import zipfile
from datetime import UTC, datetime

from inputs import made_recording
from processes import ENOSE, cost
from results import Row

ROWS = 50_000
NAMES = [f"s{number}" for number in range(10)]


def joined(cells, delimiter=","):
    return delimiter.join(map(str, cells))


def when(row):
    return datetime.fromtimestamp(1.8e9 + 2 * row, UTC)


def table(rows, header="time", delimiter=","):
    lines = [[header, *NAMES], *([time, *row] for time, row in enumerate(rows))]
    return "".join(joined(line, delimiter) + "\n" for line in lines)


def capture(rows):
    return "".join(
        f"{when(time):%H:%M:%S}.000 -> {joined(map('{}: {} ppm'.format, NAMES, row), ' ')}\n"
        for time, row in enumerate(rows)
    )


def home_assistant(rows):
    return "entity_id,state,last_changed\n" + "".join(
        f"sensor.{name},{row[column]},{when(time).isoformat()}\n"
        for column, name in enumerate(NAMES)
        for time, row in enumerate(rows)
    )


def bosch(rows):
    keys = ("timestamp_since_poweron", "resistance_gassensor", "heater_profile_step_index")
    steps = [[100 * (10 * n + s), row[s], s] for n, row in enumerate(rows) for s in range(10)]
    columns = [{"key": key} for key in keys]
    return json.dumps({"rawDataBody": {"dataColumns": columns, "dataBlock": steps}})


def edge_impulse(rows):
    sensors = [{"name": name} for name in NAMES]
    return json.dumps({"payload": {"interval_ms": 500, "sensors": sensors, "values": rows}})


def labview(rows):
    return "LabVIEW Measurement\n" + table(rows, "X_Value", "\t")


def pen3(rows):
    lines = ["[FileInfo]", "SampleInterval = 1", "[Channels]", *NAMES, "[Data]"]
    return "\n".join([*lines, *(joined(row, "\t") for row in rows), ""])


def write_workbook(path, rows):
    head = "".join(f'<c t="str"><v>{name}</v></c>' for name in ["time", *NAMES])
    body = (f"<c><v>{joined([n, *row], '</v></c><c><v>')}</v></c>" for n, row in enumerate(rows))
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    link = '<Relationships><Relationship Id="a" Type="%s/%s" Target="%s"/></Relationships>'
    sheets = '<sheets><sheet name="a" r:id="a"/></sheets>'
    data = f"<sheetData><row>{joined([head, *body], '</row><row>')}</row></sheetData>"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as book:
        book.writestr("_rels/.rels", link % (kind, "officeDocument", "xl/workbook.xml"))
        book.writestr("xl/_rels/workbook.xml.rels", link % (kind, "worksheet", "worksheets/a.xml"))
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}">{sheets}</workbook>')
        book.writestr("xl/worksheets/a.xml", f"<worksheet>{data}</worksheet>")


FORMS = {
    "a serial capture": capture,
    "Home Assistant's history": home_assistant,
    "`.bmerawdata`": bosch,
    "Edge Impulse's JSON": edge_impulse,
    "`.lvm`": labview,
    "`.nos`": pen3,
}


def importers(inputs):
    rows = made_recording(len(NAMES), 4, ROWS).values.tolist()
    path = inputs.folder / "imported"
    convert = [ENOSE, "convert", path, "-o", inputs.folder / "imported.csv", "--force"]
    path.write_text(table(rows))
    beside = ("the same as CSV", cost(convert).seconds, "s")
    write_workbook(path, rows)
    yield Row(f"`convert`, {ROWS:,} frames in a workbook", cost(convert).seconds, *beside)
    for name, form in FORMS.items():
        path.write_text(form(rows))
        yield Row(f"In {name}", cost(convert).seconds, *beside)
