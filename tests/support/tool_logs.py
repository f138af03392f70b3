"""Small made-up logs in the forms of other tools."""

import io
import json
import zipfile
from xml.sax.saxutils import escape

BOSCH_KEYS = [
    "sensor_index",
    "timestamp_since_poweron",
    "real_time_clock",
    "temperature",
    "resistance_gassensor",
    "heater_profile_step_index",
    "label_tag",
    "error_code",
]
HOME_ASSISTANT = """entity_id,state,last_changed
sensor.co2,400,2027-01-15T08:00:00.000Z
sensor.co2,unavailable,2027-01-15T08:00:30.000Z
sensor.co2,450.5,2027-01-15T08:01:00.000Z
sensor.voc,7,2027-01-15T08:00:00.250Z
sensor.voc,9,2027-01-15T08:01:00.250Z
switch.lamp,on,2027-01-15T08:00:10.000Z
"""
PEN3 = """[FileInfo]
Channels = 3

[Channels]
W1C\taromatic\t1000.000
W5S\tbroadrange\t2000.000
ChamberFlow\t[ml/min]\t5.000

[Measurement-Method]
SampleInterval = 2

[Data]
; 2027/1/15 9:00:00
1.0000\t1.1000\t1.5000\t1\t0
0.7500\t3.2500\t1.5000\t0\t1
"""
EDGE_IMPULSE = json.dumps(
    {
        "protected": {"ver": "v1", "alg": "none"},
        "payload": {
            "interval_ms": 62.5,
            "sensors": [{"name": "voc", "units": "V"}, {"name": "co", "units": "V"}],
            "values": [[1.5, 2], [1.25, 3]],
        },
    }
)
HEATER_STEPS = (
    "TimeStamp(ms), Temperature(deg C), Gas resistance(ohm), Status, Gas index\n"
    + "".join(f"{500 * row}, 21.5, {1000 + row}.00, B0, {row % 3}\n" for row in range(1, 9))
)
CAPTURE = "".join(
    f"09:00:0{second}.500 -> {line}\r\n"
    for second, line in enumerate(["Warming up...", "1,20", "3,28", "rst:0x1", "2,22", "5,23"])
)


def bosch(scans=3, **dumping):
    """Chips 1 and 0 in turn, a step a second. The tag changes inside the second scan."""
    rows = [
        [chip, 5000 + 1000 * n, 1_800_000_000 + n, 21.5, 1000 * chip + n + 0.5, n % 10, tag, 0]
        for n in range(10 * scans)
        for chip in (1, 0)
        for tag in [1001 * (n >= 12)]
    ]
    body = {"dataColumns": [{"key": key} for key in BOSCH_KEYS], "dataBlock": rows}
    return json.dumps({"rawDataHeader": {}, "rawDataBody": body}, **dumping)


def labview(*segments, names="X_Value\tA\tB\tComment"):
    """Each segment is its time of day and its rows."""
    return "LabVIEW Measurement\t\nSeparator\tTab\n***End_of_Header***\t\n\t\n" + "".join(
        f"Channels\t2\nDate\t2027/01/15\t2027/01/15\nTime\t{time}\t{time}\nX0\t0.0E+0\t0.0E+0\n"
        f"Delta_X\t0.5\t0.5\n***End_of_Header***\n{names}\n{rows}\t\n"
        for time, rows in segments
    )


def workbook(**sheets):
    """An .xlsx of rows. A tuple holds a day number that is shown as a date and time."""

    def cell(value):
        if isinstance(value, tuple):
            return f'<c s="1"><v>{value[0]}</v></c>'
        if not isinstance(value, str):
            return f"<c><v>{value}</v></c>"
        if value.startswith("#"):
            return f'<c t="e"><v>{value}</v></c>'
        return f'<c t="inlineStr"><is><t>{escape(value)}</t></is></c>'

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    numbers = range(1, len(sheets) + 1)
    parts = {
        "_rels/.rels": f'<Relationships><Relationship Id="r" Type="{kind}/officeDocument" '
        'Target="xl/workbook.xml"/></Relationships>',
        "xl/workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>'
        + "".join(f'<sheet name="{name}" r:id="r{n}"/>' for n, name in enumerate(sheets, 1))
        + "</sheets></workbook>",
        "xl/_rels/workbook.xml.rels": "<Relationships>"
        + "".join(
            f'<Relationship Id="r{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>'
            for n in numbers
        )
        + "</Relationships>",
        "xl/styles.xml": '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="22"/></cellXfs>'
        "</styleSheet>",
    }
    for n, rows in zip(numbers, sheets.values(), strict=True):
        text = "".join(f"<row>{''.join(map(cell, row))}</row>" for row in rows)
        parts[f"xl/worksheets/{n}.xml"] = f"<worksheet><sheetData>{text}</sheetData></worksheet>"
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, text in parts.items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return file.getvalue()
